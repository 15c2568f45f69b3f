// Decays, background and whole events, against closed forms.
#include <gtest/gtest.h>

#include <numeric>
#include <ranges>

#include "mdctrig/simulation/simulation.hpp"
#include "mdctrig/simulation/transport.hpp"

namespace mdctrig {
namespace {

double invariant_mass(std::span<const Particle> particles) {
  double energy = 0;
  Vector3 momentum;
  for (const Particle& particle : particles) {
    energy += particle.energy();
    momentum = momentum + particle.momentum;
  }
  return std::sqrt(energy * energy - momentum.dot(momentum));
}

std::vector<Hit> hits_of(const Simulation& simulation, std::uint64_t event) {
  static Readout readout;
  std::vector<Hit> hits;
  simulation.make_event(event, {}, readout, hits);
  return hits;
}

/// The mean number of hits in each superlayer.
std::vector<double> mean_hits(const Chamber& chamber, const SimulationSettings& settings, int events) {
  const Simulation simulation(chamber, settings);
  std::vector<double> means(chamber.superlayers().size());
  for (int event = 0; event < events; ++event) {
    for (const Hit& hit : hits_of(simulation, event))
      means[chamber.cell(hit.wire).superlayer] += 1.0 / events;
  }
  return means;
}

TEST(Channels, ConserveFourMomentumAndCharge) {
  const Detector detector(stcf_chamber(), 1);
  Random random(1, 0);
  ASSERT_EQ(find_channels("mix").size(), 5);
  for (const Channel* channel : find_channels("mix")) {
    for (int i = 0; i < 100; ++i) {
      const std::vector<Particle> particles = channel->generate({}, detector, random);
      Particle sum;
      int charge = 0;
      for (const Particle& particle : particles) {
        sum.momentum = sum.momentum + particle.momentum;
        charge += particle.charge();
      }
      EXPECT_EQ(charge, 0);
      EXPECT_NEAR(sum.momentum.length(), 0, 1e-6);
      EXPECT_NEAR(invariant_mass(particles), channel->energy, 1e-6);
      if (particles.size() == 4) {
        EXPECT_NEAR(invariant_mass(std::span(particles).last(2)), 3096.9, 1e-6);
      }
    }
  }
}

TEST(Channels, ThreeBodyDecayFillsTheDalitzPlotEvenly) {
  // For massless products, x = 2E/M then has the density 2x, whichever product it is of.
  const Species parent{1000, 0};
  const Kind massless{&species::neutrino};
  Random random(2, 0);
  constexpr int trials = 10'000;
  std::array<double, 3> below_half{};
  for (int i = 0; i < trials; ++i) {
    const auto products = decay({{&parent}}, massless, massless, massless, random);
    for (int k = 0; k < 3; ++k) below_half[k] += products[k].energy() < 250 ? 1.0 / trials : 0;
  }
  for (const double share : below_half) EXPECT_NEAR(share, 0.25, 0.015);
}

TEST(Channels, HyperonsFlyTheirDecayLengthAndKeepTheirMass) {
  const Detector detector(stcf_chamber(), 1);
  Readout readout;
  Random random(3, 0);
  for (const auto& [hyperon, c_tau] : {std::pair{&species::lambda, 78.9}, {&species::xi, 49.1}}) {
    constexpr int trials = 2000;
    double mean_flight = 0;
    for (int i = 0; i < trials; ++i) {
      std::vector<Particle> particles{{{hyperon, random.sign()}, {hyperon->mass / 2, 0, 0}}};
      follow_particles(detector, particles, random, readout);
      readout.drain([](const Pulse&) {});
      ASSERT_GE(particles.size(), 3);
      ASSERT_NEAR(invariant_mass(std::span(particles).subspan(1, 2)), hyperon->mass, 1e-6);
      ASSERT_EQ(particles[1].charge() + particles[2].charge(), particles[0].charge());
      mean_flight += particles[1].position.length() / trials;
    }
    EXPECT_NEAR(mean_flight, c_tau / 2, 0.08 * c_tau / 2);
  }
}

TEST(Background, NominalIs400HitsInTheAssumedShares) {
  const std::vector<double> means = mean_hits(stcf_chamber(), {.channels = {"none"}, .efficiency = 1}, 2000);
  const std::array expected{72, 48, 28, 28, 72, 80, 36, 36};
  for (std::size_t s = 0; s < expected.size(); ++s)
    EXPECT_NEAR(means[s], expected[s], 0.06 * expected[s]) << s;
  EXPECT_NEAR(std::reduce(means.begin(), means.end()), 400, 6);
}

TEST(Background, MultiplesOverlapLikeIndependentEventsAndEfficiencyThinsThem) {
  const auto means =
      mean_hits(stcf_chamber(), {.channels = {"none"}, .background = 5, .efficiency = 0.5}, 300);
  const double expected = 0.5 * 768 * (1 - std::pow(1 - 72.0 / 768, 5));
  EXPECT_NEAR(means[0], expected, 0.04 * expected);
}

TEST(Background, AnotherChamberHasTheSameOccupancyInAnyField) {
  std::vector<Layer> layers(24);
  for (int i = 0; i < 24; ++i)
    layers[i] = {i / 4, 100 + 10 * (i / 2), 200.0 + 15 * i, 0, 0.05 * (i / 4 % 2), -900, 900};
  const Chamber chamber("other", layers);
  for (const double field : {0.0, 3.0}) {
    const auto means = mean_hits(chamber, {.channels = {"none"}, .efficiency = 1, .field = field}, 1500);
    EXPECT_NEAR(std::reduce(means.begin(), means.end()) / chamber.wire_count(), 400.0 / 11520, 0.0012);
  }
}

TEST(Background, BeamIsSixTimesLuminosity) {
  const Background background(Detector(stcf_chamber(), 1));
  std::array<double, 2> hits{};
  for (const auto& source : background.sources())
    hits[static_cast<int>(source.origin)] += source.rate * source.hits;
  EXPECT_NEAR(hits[0] / hits[1], 6, 0.01);
}

TEST(Simulation, EfficiencyAndBackgroundLeaveTheTracksAsTheyAre) {
  const SimulationSettings clean{.channels = {"muon"},
                                 .gun = {.tracks = 3, .pt_min = 50, .pt_max = 200},
                                 .background = 0,
                                 .efficiency = 1};
  SimulationSettings noisy = clean;
  noisy.background = 2;
  noisy.efficiency = 0.9;
  const Simulation first(stcf_chamber(), clean);
  const Simulation second(stcf_chamber(), noisy);
  double all = 0;
  double left = 0;
  for (int event = 0; event < 200; ++event) {
    const std::vector<Hit> ideal = hits_of(first, event);
    all += static_cast<double>(ideal.size());
    for (const Hit& hit : hits_of(second, event)) {
      if (hit.track == 0) {
        ASSERT_EQ(hit.pt_mev, 0);
        continue;
      }
      const auto same = std::ranges::lower_bound(ideal, hit.wire, {}, &Hit::wire);
      ASSERT_TRUE(same != ideal.end() && same->wire == hit.wire && same->track == hit.track);
      ASSERT_TRUE(hit.track <= 3 && hit.pt_mev >= 50 && hit.pt_mev <= 200);
      ++left;
    }
  }
  EXPECT_NEAR(left / all, 0.9, 0.005);
}

TEST(Readout, EarlierBackgroundMasksATracksTimeAndAddsItsCharge) {
  Readout readout;
  Hit truth{};
  truth.track = 3;
  readout.add(7, 120, 10, truth);
  readout.add(7, -200, 5);
  readout.add(7, 300, 1);
  std::vector<Pulse> pulses;
  readout.drain([&](const Pulse& pulse) { pulses.push_back(pulse); });
  ASSERT_EQ(pulses.size(), 1);
  EXPECT_EQ(pulses[0].hit.track, 3);
  EXPECT_EQ(pulses[0].time, -200);
  EXPECT_EQ(pulses[0].ionisation, 16);
}

TEST(Simulation, AnEventsTimesShareOneErrorOfTenNanoseconds) {
  const Simulation exact(stcf_chamber(), {.background = 0, .electronics = {.start_time_error = 0}});
  const Simulation usual(stcf_chamber(), {.background = 0});
  constexpr int events = 600;
  double variance = 0;
  for (int event = 0; event < events; ++event) {
    const std::vector<Hit> a = hits_of(exact, event);
    const std::vector<Hit> b = hits_of(usual, event);
    ASSERT_EQ(a.size(), b.size());
    if (a.empty()) continue;
    const double offset = b[0].tdc - a[0].tdc;
    for (std::size_t i = 0; i < a.size(); ++i) ASSERT_NEAR(b[i].tdc - a[i].tdc, offset, 2);
    variance += offset * offset / events;
  }
  EXPECT_NEAR(std::sqrt(variance), 10, 1);
}

TEST(Simulation, ChargeFollowsPathLengthAndEnergyLoss) {
  const Detector detector(stcf_chamber(), 0, {.gas_density = 0, .wall_thickness = 0});
  double depth = 0;
  for (const Shell& shell : detector.shells())
    depth += shell.has_cells() ? shell.outer_radius - shell.inner_radius : 0;
  const auto mean_charge = [&](const Species& species, const Vector3& momentum) {
    Readout readout;
    Random random(4, 0);
    double charge = 0;
    for (int i = 0; i < 200; ++i) {
      std::vector<Particle> particles{{{&species}, momentum}};
      follow_particles(detector, particles, random, readout);
      readout.drain(
          [&](const Pulse& pulse) { charge += Electronics().digitise(pulse, 0, random).adc / 200.0; });
    }
    return charge;
  };
  const double least = mean_charge(species::muon, {300, 170, 0});
  EXPECT_NEAR(least / (10 * depth), 1, 0.02);
  EXPECT_NEAR(mean_charge(species::muon, Vector3{300, 170, 345} * std::sqrt(0.5)) / least, std::sqrt(2),
              0.03);
  EXPECT_NEAR(mean_charge(species::proton, {300, 170, 0}) / least,
              stopping_power(species::proton.mass, 345) / stopping_power(species::muon.mass, 345), 0.15);
}

TEST(Channels, DisplacedParticlesStartWithinTheDistanceAndThePtRange) {
  const Detector detector(stcf_chamber(), 1);
  Random random(5, 0);
  const Gun gun{.tracks = 2000, .pt_min = 150, .pt_max = 300, .max_distance = 400};
  double mean_radius = 0;
  double inward = 0;
  for (const Particle& particle : find_channels("displaced")[0]->generate(gun, detector, random)) {
    const Vector3& at = particle.position;
    ASSERT_LE(at.transverse(), 400);
    ASSERT_NEAR(particle.momentum.transverse(), 225, 75);
    mean_radius += at.transverse() / gun.tracks;
    inward += at.x * particle.momentum.x + at.y * particle.momentum.y < 0 ? 1.0 / gun.tracks : 0;
  }
  EXPECT_NEAR(mean_radius, 200, 8);
  EXPECT_NEAR(inward, 0.5, 0.04);
}

TEST(Channels, CosmicRaysFallThroughBothHalvesOfTheChamber) {
  const Simulation simulation(
      stcf_chamber(),
      {.channels = {"cosmic"}, .gun = {.max_distance = 50}, .background = 0, .efficiency = 1});
  int through = 0;
  for (int event = 0; event < 300; ++event) {
    std::array<bool, 2> outermost{};
    for (const Hit& hit : hits_of(simulation, event)) {
      if (layer_of(hit.wire) == 47) outermost[std::sin(stcf_chamber().azimuth(hit.wire)) > 0 ? 1 : 0] = true;
    }
    through += outermost[0] && outermost[1] ? 1 : 0;
  }
  // The others meet an end plate.
  EXPECT_GT(through, 100);
}

TEST(Channels, ANeutralParticleDecaysIntoAPairThatPointsBackToTheOrigin) {
  const Detector detector(stcf_chamber(), 1);
  Random random(6, 0);
  constexpr int trials = 2000;
  double mean_radius = 0;
  for (int i = 0; i < trials; ++i) {
    const std::vector<Particle> pair = find_channels("v0")[0]->generate({}, detector, random);
    ASSERT_EQ(pair.size(), 2);
    ASSERT_EQ(pair[0].charge() * pair[1].charge(), -1);
    const Vector3& at = pair[0].position;
    const Vector3 sum = pair[0].momentum + pair[1].momentum;
    ASSERT_NEAR(sum.dot(at) / (sum.length() * at.length()), 1, 1e-9);
    ASSERT_NEAR(invariant_mass(pair) - pair[0].mass() - pair[1].mass(), 255, 245.001);
    ASSERT_LE(std::abs(at.z), detector.shells()[detector.shell_at(at.transverse())].z_max);
    ASSERT_NEAR(pair[0].time * light_speed * sum.length() / (pair[0].energy() + pair[1].energy()),
                at.length(), 1e-6);
    mean_radius += at.transverse() / trials;
  }
  EXPECT_NEAR(mean_radius, detector.outer_radius() / 2, 15);
}

TEST(Channels, BeamGasStartsOnTheAxisAndCanEnterFromBeyondTheInnerLayers) {
  const Detector detector(stcf_chamber(), 1);
  const Channel& channel = *find_channels("beam-gas")[0];
  Random random(7, 0);
  Readout readout;
  constexpr int trials = 2000;
  double mean_count = 0;
  double mean_distance = 0;
  int seen_from_afar = 0;
  for (int i = 0; i < trials; ++i) {
    std::vector<Particle> particles = channel.generate({}, detector, random);
    const Vector3 at = particles[0].position;
    ASSERT_EQ(at.transverse(), 0);
    for (const Particle& particle : particles) ASSERT_NEAR(particle.momentum.transverse(), 350, 250);
    mean_count += 1.0 * particles.size() / trials;
    mean_distance += std::abs(at.z) / trials;
    follow_particles(detector, particles, random, readout);
    bool seen = false;
    readout.drain([&](const Pulse&) { seen = true; });
    seen_from_afar += seen && std::abs(at.z) > detector.shell_of(0).z_max ? 1 : 0;
  }
  EXPECT_NEAR(mean_count, 2.5, 0.1);
  EXPECT_NEAR(mean_distance, 500, 20);
  EXPECT_GT(seen_from_afar, 50);
}

TEST(Simulation, ABentDriftAndATailChangeOnlyTheTimes) {
  const SimulationSettings plain{.background = 0, .electronics = {.start_time_error = 0}};
  SimulationSettings with_tail = plain;
  with_tail.drift_tail = {.share = 0.2, .mean_delay = 300};
  SimulationSettings with_bend = plain;
  with_bend.materials.drift_bend = 1;
  const Simulation straight(stcf_chamber(), plain);
  const Simulation tailed(stcf_chamber(), with_tail);
  const Simulation bent(stcf_chamber(), with_bend);
  const Detector detector(stcf_chamber(), 1);
  double hits = 0;
  double late = 0;
  double delay = 0;
  double as_predicted = 0;
  for (int event = 0; event < 100; ++event) {
    const std::vector<Hit> before = hits_of(straight, event);
    for (const auto [a, b, c] : std::views::zip(before, hits_of(tailed, event), hits_of(bent, event))) {
      ASSERT_TRUE(a.wire == b.wire && a.wire == c.wire && a.adc == b.adc && a.adc == c.adc);
      ++hits;
      late += b.tdc > a.tdc ? 1 : 0;
      delay += b.tdc - a.tdc;
      // The few ns of the flight are in `tdc` too, so the prediction from it is rough.
      const double to_side = a.tdc / detector.shell_of(layer_of(a.wire)).drift_from_side();
      as_predicted += std::abs(a.tdc * (1 + to_side * to_side) - c.tdc) < 15 ? 1 : 0;
    }
  }
  EXPECT_NEAR(late / hits, 0.2, 0.015);
  EXPECT_NEAR(delay / late, 300, 15);
  EXPECT_GT(as_predicted / hits, 0.9);
}

TEST(Simulation, CrossTalkAddsBackgroundBesideHitsAtItsRate) {
  const SimulationSettings plain{
      .channels = {"muon"}, .gun = {.pt_min = 5000, .pt_max = 5000}, .background = 0};
  SimulationSettings talking = plain;
  talking.noise.cross_talk = 0.25;
  const Simulation quiet(stcf_chamber(), plain);
  const Simulation loud(stcf_chamber(), talking);
  double real = 0;
  double induced = 0;
  for (int event = 0; event < 200; ++event) {
    const std::vector<Hit> before = hits_of(quiet, event);
    const std::vector<Hit> after = hits_of(loud, event);
    ASSERT_EQ(std::ssize(after) - std::ranges::count(after, 0, &Hit::track), std::ssize(before));
    for (const Hit& hit : after) {
      if (hit.track != 0) continue;
      const int wires = stcf_chamber().layers()[layer_of(hit.wire)].wires;
      ASSERT_TRUE(std::ranges::any_of(before, [&](const Hit& source) {
        const int apart = std::abs(source.wire - hit.wire);
        return layer_of(source.wire) == layer_of(hit.wire) && (apart == 1 || apart == wires - 1);
      }));
      ++induced;
    }
    real += before.size();
  }
  EXPECT_NEAR(induced / real, 0.5, 0.04);
}

std::vector<Wire> dead_wires(const Damage& damage, std::uint64_t event) {
  const DeadWires dead(stcf_chamber(), damage, 1, event);
  std::vector<Wire> wires;
  for (int wire = 0; wire < max_layers * max_wires; ++wire) {
    if (stcf_chamber().has(wire) && dead.contains(wire)) wires.push_back(wire);
  }
  return wires;
}

TEST(DeadWires, AreAShareABoardOrALayerAndChangeWithThePeriod) {
  EXPECT_NEAR(dead_wires({.wire_share = 0.02}, 0).size(), 230, 45);
  const std::vector<Wire> board = dead_wires({.boards = 1}, 0);
  ASSERT_EQ(board.size(), 48);
  EXPECT_EQ(board.back() - board.front(), make_wire(2, 15));
  const std::vector<Wire> layer = dead_wires({.layers = 1}, 0);
  EXPECT_EQ(layer.size(), stcf_chamber().layers()[layer_of(layer[0])].wires);
  EXPECT_EQ(layer_of(layer.front()), layer_of(layer.back()));

  EXPECT_EQ(dead_wires({.boards = 1}, 5000), board);
  EXPECT_EQ(dead_wires({.boards = 1, .period = 10}, 9), board);
  EXPECT_NE(dead_wires({.boards = 1, .period = 10}, 10), board);
}

}  // namespace
}  // namespace mdctrig
