#include "mdctrig/simulation/background.hpp"

#include <numbers>
#include <numeric>

#include "mdctrig/simulation/channel.hpp"
#include "mdctrig/simulation/transport.hpp"

namespace mdctrig {
namespace {

using Origin = Background::Origin;
using Shape = Background::Shape;

constexpr double stcf_hits = 400;
constexpr std::array stcf_shares{0.18, 0.12, 0.07, 0.07, 0.18, 0.20, 0.09, 0.09};
constexpr double luminosity_share = 1.0 / 7;
/// The share of the luminosity-related hits that electrons from the collision point make.
constexpr double pair_electron_share = 0.1;
/// Each shape's share of the remaining hits. These shares and the sizes below were tuned to the clusters of
/// Belle II: see docs/physics.md.
constexpr std::pair<Shape, double> shape_shares[] = {
    {Shape::single, 0.21}, {Shape::arc, 0.27}, {Shape::cluster, 0.41}, {Shape::curler, 0.11}};

int wires_in(const Chamber& chamber, const Superlayer& superlayer) {
  int wires = 0;
  for (const Layer& layer : chamber.layers().subspan(superlayer.first_layer, superlayer.rows))
    wires += layer.wires;
  return wires;
}

/// Some of the particles lost from the beams stay near the horizontal plane.
double draw_azimuth(Origin origin, Random& random) {
  if (origin == Origin::luminosity || random.chance(0.85)) return random.azimuth();
  const double side = random.below(2) * std::numbers::pi;
  return side + 0.5 * random.normal();
}

/// 0, 1, 2 and so on, each less likely than the last by the factor `ratio`.
int draw_geometric(double ratio, Random& random) {
  int count = 0;
  while (random.chance(ratio)) ++count;
  return count;
}

/// Hits `length` neighbouring cells of one layer, centred on an azimuth. No particle is followed, so each
/// cell gets a random ionisation with the mean of a track's, and a wider spread.
void hit_neighbouring_cells(const Detector& detector, const Shell& shell, double azimuth, int length,
                            double time, Random& random, Random& charges, Readout& readout) {
  const double centre = (azimuth - shell.phi0) * shell.cells_per_radian;
  const auto first = cell_at(centre - (length - 1) / 2.0);
  for (int cell = first; cell < first + length; ++cell) {
    const double drift = detector.drift_time(shell, random.uniform(0, shell.drift_from_side()));
    readout.add(shell.wire(cell), time + drift, charges.exponential(shell.cell_width));
  }
}

/// An electron of a few MeV that a photon frees in the gas or on a wire, followed for a turn and a half.
void add_curler(const Detector& detector, const Shell& shell, double azimuth, double time, Random& random,
                Readout& readout) {
  const double pt = 1 + random.exponential(4);
  const double radius = random.uniform(shell.inner_radius, shell.outer_radius);
  const Vector3 start{radius * std::cos(azimuth), radius * std::sin(azimuth),
                      random.uniform(shell.z_min, shell.z_max)};
  Particle electron{{&species::electron}, momentum_with_pt(pt, 0.99, random), start, time};
  const double turn =
      2 * std::numbers::pi * electron.momentum.length() / (bending * std::abs(detector.field()));
  transport(detector, electron, std::min(1.5 * turn, 2000.0), 0, random, readout);
}

/// An electron or positron of a pair that another bunch crossing made. Its spectrum falls steeply from the pT
/// that just reaches the chamber.
void add_pair_electron(const Detector& detector, double time, Random& random, Readout& readout) {
  const double threshold = bending * std::abs(detector.field()) * detector.shells()[0].outer_radius / 2;
  const double pt = std::max(threshold, 10.0) / std::cbrt(1 - random.uniform());
  Particle electron{
      {&species::electron, random.sign()}, momentum_with_pt(pt, acceptance_cosine, random), {}, time};
  transport(detector, electron, 5000, 0, random, readout);
}

}  // namespace

double nominal_background_hits(const Chamber& chamber, int superlayer) {
  if (chamber.id() == stcf_chamber().id() && chamber.superlayers().size() == stcf_shares.size()) {
    return stcf_hits * stcf_shares[superlayer];
  }
  // Any other chamber has STCF's mean occupancy, and as many hits in each layer as in any other.
  const Superlayer& shape = chamber.superlayers()[superlayer];
  const double all = stcf_hits * chamber.wire_count() / stcf_chamber().wire_count();
  return std::min(all * shape.rows / static_cast<double>(chamber.layers().size()),
                  wires_in(chamber, shape) / 2.0);
}

Background::Background(Detector detector) : detector_(std::move(detector)) {
  const Chamber& chamber = detector_.chamber();
  // Two sources can hit the same cell, so together they must emit more hits than the wanted number of wires.
  std::vector<double> emitted;
  for (int s = 0; s < std::ssize(chamber.superlayers()); ++s) {
    const int wires = wires_in(chamber, chamber.superlayers()[s]);
    emitted.push_back(-wires * std::log1p(-nominal_background_hits(chamber, s) / wires));
  }

  Readout readout;
  Source pairs{Origin::luminosity, Shape::pair_electron, 0};
  const std::vector<double> pair_hits = measure(pairs, readout);
  if (pairs.hits > 0) {
    pairs.rate =
        std::reduce(emitted.begin(), emitted.end()) * luminosity_share * pair_electron_share / pairs.hits;
    sources_.push_back(pairs);
  }

  for (int s = 0; s < std::ssize(emitted); ++s) {
    const double beam = emitted[s] * (1 - luminosity_share);
    const double luminosity = std::max(0.0, emitted[s] * luminosity_share - pairs.rate * pair_hits[s]);
    for (const auto& [shape, share] : shape_shares) {
      Source source{Origin::beam, shape, s};
      measure(source, readout);
      sources_.push_back({Origin::beam, shape, s, beam * share / source.hits, source.hits});
      sources_.push_back({Origin::luminosity, shape, s, luminosity * share / source.hits, source.hits});
    }
  }
}

std::vector<double> Background::measure(Source& source, Readout& readout) const {
  constexpr int trials = 500;
  const Chamber& chamber = detector_.chamber();
  std::vector<double> cells(chamber.superlayers().size());
  Random random(0, source.superlayer);
  Random charges(0, 0, Random::Purpose::electronics);
  for (int i = 0; i < trials; ++i) {
    emit(source, random, charges, readout);
    readout.drain(
        [&](const Pulse& pulse) { cells[chamber.cell(pulse.hit.wire).superlayer] += 1.0 / trials; });
  }
  source.hits = std::reduce(cells.begin(), cells.end());
  return cells;
}

void Background::add(double multiple, Random& random, Random& charges, Readout& readout) const {
  for (const Source& source : sources_) {
    for (int count = random.poisson(multiple * source.rate); count > 0; --count)
      emit(source, random, charges, readout);
  }
}

void Background::emit(const Source& source, Random& random, Random& charges, Readout& readout) const {
  const Superlayer& superlayer = detector_.chamber().superlayers()[source.superlayer];
  const double time = random.uniform(background_start, background_end);
  const double azimuth = draw_azimuth(source.origin, random);
  const auto draw_shell = [&]() -> const Shell& {
    return detector_.shell_of(superlayer.first_layer + random.below(superlayer.rows));
  };

  switch (source.shape) {
    case Shape::single:
      return hit_neighbouring_cells(detector_, draw_shell(), azimuth, 1, time, random, charges, readout);
    case Shape::arc: {
      const int length = 2 + draw_geometric(0.4, random);
      return hit_neighbouring_cells(detector_, draw_shell(), azimuth, length, time, random, charges, readout);
    }
    case Shape::cluster: {
      const int rows = std::min(2 + draw_geometric(0.25, random), superlayer.rows);
      const int width = 1 + draw_geometric(0.67, random);
      const int first = superlayer.first_layer + random.below(superlayer.rows - rows + 1);
      for (int layer = first; layer < first + rows; ++layer) {
        hit_neighbouring_cells(detector_, detector_.shell_of(layer), azimuth,
                               width + (random.chance(0.3) ? 1 : 0), time, random, charges, readout);
      }
      return;
    }
    case Shape::curler: return add_curler(detector_, draw_shell(), azimuth, time, random, readout);
    case Shape::pair_electron: return add_pair_electron(detector_, time, random, readout);
  }
}

}  // namespace mdctrig
