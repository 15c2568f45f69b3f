// Single particles, against closed forms.
#include "mdctrig/simulation/transport.hpp"
#include "mdctrig/simulation/electronics.hpp"

#include <gtest/gtest.h>

#include <numbers>
#include <set>

#include "mdctrig/simulation/channel.hpp"

namespace mdctrig {
namespace {

constexpr double pi = std::numbers::pi;
constexpr Materials vacuum{.gas_density = 0, .wall_thickness = 0};
constexpr Kind positive_muon{&species::muon, -1};

struct Trip {
  Particle end;
  bool arrived;
  std::vector<Hit> hits;
};

Trip fly(const Detector& detector, Particle particle, double path, std::uint64_t seed = 0) {
  static Readout readout;
  Random random(seed, 0);
  Trip trip{.arrived = transport(detector, particle, path, 1, random, readout)};
  trip.end = particle;
  readout.drain([&](const Pulse& pulse) { trip.hits.push_back(Electronics().digitise(pulse, 0, random)); });
  return trip;
}

/// How far `wire` is from an azimuth, in cells.
double cells_from(const Chamber& chamber, Wire wire, double azimuth) {
  return std::remainder(chamber.azimuth(wire) - azimuth, 2 * pi) * chamber.layers()[layer_of(wire)].wires /
         (2 * pi);
}

/// Staggered stereo layers whose midpoints are not at z = 0, and which differ in their number of wires.
Chamber lopsided_chamber() {
  constexpr std::array stereo{0.07, -0.06, 0.0};
  std::vector<Layer> layers(12);
  for (int i = 0; i < 12; ++i) {
    const double radius = 300.0 + 12 * i + (i < 8 ? 0 : 40);
    layers[i] = {i / 4,         160 + 8 * i,     radius,         0.1 + 0.02 * (i % 2),
                 stereo[i / 4], -500.0 - 10 * i, 1100.0 + 30 * i};
  }
  return {"lopsided", layers};
}

TEST(Transport, BendsWithTheRadiusOfItsPtAndField) {
  for (const double field : {1.0, 1.5, -1.0}) {
    const double radius = 100 / (0.299792458 * field);
    const double quarter_turn = pi / 2 * std::abs(radius);
    const Trip trip =
        fly(Detector(stcf_chamber(), field, vacuum), {positive_muon, {100, 0, 75}}, quarter_turn * 1.25);
    ASSERT_TRUE(trip.arrived);
    EXPECT_NEAR(trip.end.position.x, std::abs(radius), 0.01);
    EXPECT_NEAR(trip.end.position.y, -radius, 0.01) << "a positive charge turns clockwise about the field";
    EXPECT_NEAR(trip.end.position.z, quarter_turn * 0.75, 0.01);
    EXPECT_NEAR(trip.end.time, quarter_turn * 1.25 / (299.792458 * 125 / std::hypot(125, 105.658)), 1e-4);
  }
}

TEST(Transport, ReachesTheOuterWallOfStcfFrom124MeV) {
  const Detector detector(stcf_chamber(), 1, vacuum);
  EXPECT_FALSE(fly(detector, {positive_muon, {124.3, 0, 0}}, 2500).arrived);
  const Trip curler = fly(detector, {positive_muon, {123.7, 0, 0}}, 2500);
  EXPECT_TRUE(curler.arrived);
  EXPECT_LT(curler.end.position.transverse(), 100) << "it has come back to the axis";
  EXPECT_EQ(layer_of(curler.hits.back().wire), 47);
}

TEST(Transport, StereoWiresShiftHitsByTheirTwistFromTheMidpoint) {
  for (const Chamber& chamber : {stcf_chamber(), lopsided_chamber()}) {
    for (const double slope : {-1.2, 0.0, 1.2}) {
      const Trip trip = fly(Detector(chamber, 0, vacuum), {positive_muon, {0, 500, 500 * slope}}, 1e4);
      std::set<int> layers;
      for (const Hit& hit : trip.hits) {
        const Layer& layer = chamber.layers()[layer_of(hit.wire)];
        const double from_midpoint = slope * layer.radius_mm - (layer.z_min_mm + layer.z_max_mm) / 2;
        const double shift = std::atan(from_midpoint * std::tan(layer.stereo_rad) / layer.radius_mm);
        EXPECT_LT(std::abs(cells_from(chamber, hit.wire, pi / 2 - shift)), 0.56);
        layers.insert(layer_of(hit.wire));
      }
      EXPECT_EQ(layers.size(), chamber.layers().size());
    }
  }
}

TEST(Transport, MarksTheCellsThatAFinelySampledHelixVisits) {
  Random random(7, 0);
  std::size_t visited_in_all = 0;
  std::size_t differences = 0;
  for (const Chamber& chamber : {stcf_chamber(), lopsided_chamber()}) {
    const Detector detector(chamber, 1, vacuum);
    for (const double pt : {55, 70, 95, 123, 160, 900}) {
      const Particle muon{{&species::muon, random.sign()}, momentum_with_pt(pt, 0.8, random)};
      const double radius = pt / bending * -muon.charge();
      const double start = std::atan2(muon.momentum.y, muon.momentum.x);
      std::set<Wire> visited;
      for (int step = 1; step < 100'000; ++step) {
        const double arc = 0.03 * step;
        const double chord = 2 * radius * std::sin(arc / radius / 2);
        const double z = arc * muon.momentum.z / pt;
        const auto shell =
            std::ranges::upper_bound(detector.shells(), std::abs(chord), {}, &Shell::outer_radius);
        if (shell == detector.shells().end() || z < shell->z_min || z > shell->z_max) break;
        const double azimuth = start + arc / radius / 2 + (chord < 0 ? pi : 0);
        if (shell->has_cells()) visited.insert(shell->wire(std::lround(shell->cell_coordinate(azimuth, z))));
      }
      visited_in_all += visited.size();
      for (const Hit& hit : fly(detector, muon, 3000 * muon.momentum.length() / pt).hits)
        differences += 1 - visited.erase(hit.wire);
      differences += visited.size();
    }
  }
  EXPECT_GT(visited_in_all, 600);
  EXPECT_LE(differences, 4) << "only a corner cut by less than a sampling step may differ";
}

TEST(Transport, EndsAtTheEndPlate) {
  const Chamber chamber = lopsided_chamber();
  const Detector detector(chamber, 0, vacuum);
  // The same angle leaves through the near end plate, in layer 4, and stays clear of the far one.
  EXPECT_EQ(layer_of(fly(detector, {positive_muon, {348, 0, -535}}, 1e4).hits.back().wire), 4);
  EXPECT_EQ(layer_of(fly(detector, {positive_muon, {348, 0, 535}}, 1e4).hits.back().wire), 11);
  EXPECT_TRUE(fly(detector, {positive_muon, {1, 0, 500}}, 1e4).hits.empty());
}

TEST(Transport, TimesAHitByFlightAndDrift) {
  const Chamber& chamber = stcf_chamber();
  constexpr double azimuth = 0.3;
  const Trip trip = fly(Detector(chamber, 0, vacuum),
                        {positive_muon, {1e4 * std::cos(azimuth), 1e4 * std::sin(azimuth), 0}}, 1e4);
  ASSERT_EQ(trip.hits.size(), 48);
  for (const Hit& hit : trip.hits) {
    const double radius = chamber.layers()[layer_of(hit.wire)].radius_mm;
    const double distance = radius * std::abs(std::sin(chamber.azimuth(hit.wire) - azimuth));
    EXPECT_NEAR(hit.tdc, radius / 299.8 + distance / drift_velocity, 4 * drift_resolution / drift_velocity);
  }
}

TEST(Transport, LosesEnergyAsBetheSays) {
  // Carbon's least stopping power is 1.74 MeV cm²/g, and it is 7.1 for a muon of 47 MeV/c.
  EXPECT_NEAR(stopping_power(105.658, 350), 1.74, 0.1);
  EXPECT_NEAR(stopping_power(105.658, 47), 7.1, 0.2);

  const Detector detector(stcf_chamber(), 0);
  const Particle muon{positive_muon, {350, 0, 0}};
  const double thickness = 0.4 + 1.5e-4 * 600;
  EXPECT_NEAR(muon.energy() - fly(detector, muon, 800).end.energy(), thickness * stopping_power(105.658, 350),
              0.02);
  const Trip proton = fly(detector, {{&species::proton}, {120, 0, 0}}, 800);
  EXPECT_TRUE(!proton.arrived && proton.hits.empty()) << "7.6 MeV is not enough to cross the wall";
}

TEST(Transport, ScattersAsHighlandSays) {
  const Detector detector(stcf_chamber(), 0);
  constexpr int trials = 2000;
  double squares = 0;
  for (int i = 0; i < trials; ++i) {
    const Vector3 after = fly(detector, {positive_muon, {300, 0, 0}}, 230, i).end.momentum;
    squares += (after.y * after.y + after.z * after.z) / (after.x * after.x);
  }
  const double lengths = 0.4 / 42;
  const double beta = 300 / std::hypot(300, 105.658);
  const double expected = 13.6 / (beta * 300) * std::sqrt(lengths) * (1 + 0.038 * std::log(lengths));
  EXPECT_NEAR(std::sqrt(squares / (2 * trials)), expected, 0.04 * expected);
}

}  // namespace
}  // namespace mdctrig
