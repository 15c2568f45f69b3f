#include "trainer/baselines.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>

#include "mdctrig/library/redundancy.hpp"

namespace mdctrig::train {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;
constexpr double mev_per_tesla_mm = 0.299792458;
constexpr int curvature_steps = 200;
constexpr int azimuth_steps = 101;

/// A circle through the axis.
struct IdealTrack {
  double azimuth;
  double curvature;  ///< Signed, in 1/mm.

  bool reaches(double radius) const { return std::abs(curvature) * radius <= 2; }
  /// The track's azimuth at a radius. If the track never reaches the radius, the azimuth at which it turns
  /// back.
  double azimuth_at(double radius) const {
    return azimuth + std::asin(std::clamp(curvature * radius / 2, -1.0, 1.0));
  }
};

/// The cells of a superlayer that a track meets on its way out.
struct Passage {
  std::vector<Cell> central;  ///< At the radius of each layer's wires.
  std::vector<Cell> crossed;
};

/// Half the distance between a layer and its neighbour in the superlayer. A lone layer has square cells.
double half_height(const Chamber& chamber, const Superlayer& superlayer, int row) {
  const auto layers = chamber.layers().subspan(superlayer.first_layer, superlayer.rows);
  if (superlayer.rows == 1) return std::numbers::pi * layers[0].radius_mm / layers[0].wires;
  const int outer = std::max(row, 1);
  return (layers[outer].radius_mm - layers[outer - 1].radius_mm) / 2;
}

Passage follow(const IdealTrack& track, const Chamber& chamber, const Superlayer& superlayer) {
  Passage passage;
  for (int row = 0; row < superlayer.rows; ++row) {
    const int index = superlayer.first_layer + row;
    const Layer& layer = chamber.layers()[index];
    const double half = half_height(chamber, superlayer, row);
    if (!track.reaches(layer.radius_mm - half)) break;
    const auto wire_at = [&](double radius) {
      return std::lround((track.azimuth_at(radius) - layer.phi0_rad) / two_pi * layer.wires);
    };
    const auto cell_of = [&](long wire) {
      return chamber.cell(make_wire(index, (wire % layer.wires + layer.wires) % layer.wires));
    };
    passage.central.push_back(cell_of(wire_at(layer.radius_mm)));
    const auto [low, high] = std::minmax({wire_at(layer.radius_mm - half), wire_at(layer.radius_mm + half)});
    for (long wire = low; wire <= high; ++wire) passage.crossed.push_back(cell_of(wire));
  }
  return passage;
}

Mask in_window(std::span<const Cell> cells, int first_column, int columns) {
  Mask mask = 0;
  for (const Cell& cell : cells) {
    const int column = ((cell.column - first_column) % columns + columns) % columns;
    if (column < window_columns) mask |= cell_bit(cell.row, column);
  }
  return mask;
}

}  // namespace

std::vector<Template> frequent_templates(std::span<const Mask> segments, std::size_t count) {
  std::vector<Template> templates;
  for (const Mask segment : commonest(segments, count)) templates.push_back({segment, segment});
  return templates;
}

std::vector<Template> geometric_templates(const Chamber& chamber, PtRange pt, double field_tesla,
                                          const SegmentSettings& settings, std::size_t count) {
  if (pt.min == 0) pt.min = std::min(120.0, pt.max / 2);
  if (std::isinf(pt.max)) pt.max = std::max(1500.0, pt.min * 2);

  std::vector<Mask> triggers;
  std::map<Mask, Mask> recoveries;
  const auto add = [&](const IdealTrack& track, const Superlayer& superlayer) {
    const Passage passage = follow(track, chamber, superlayer);
    std::vector<Cell> central = passage.central;
    for (const Segment& segment : cut_track(central, superlayer, settings.min_hits)) {
      const Mask crossed = in_window(passage.crossed, segment.first_column, superlayer.columns);
      if (!in_group(crossed, superlayer.rows, settings.shape)) continue;
      triggers.push_back(segment.hits);
      recoveries[segment.hits] |= crossed;
    }
  };
  for (const Superlayer& superlayer : chamber.superlayers()) {
    for (int step = 0; step <= curvature_steps; ++step) {
      const double curvature =
          mev_per_tesla_mm * field_tesla * std::lerp(1 / pt.max, 1 / pt.min, 1.0 * step / curvature_steps);
      // Successive tracks are turned by the golden ratio, which spreads them evenly within the cells of any
      // layer.
      for (int turn = step * azimuth_steps; turn < (step + 1) * azimuth_steps; ++turn)
        for (const int charge : {-1, 1})
          add({two_pi * std::fmod(turn * std::numbers::phi, 1), charge * curvature}, superlayer);
    }
  }

  std::vector<Template> templates;
  for (const Mask trigger : commonest(triggers, count)) templates.push_back({trigger, recoveries[trigger]});
  return templates;
}

std::vector<Template> with_missing_hits(std::span<const Template> templates) {
  std::vector<Template> variants;
  for (const Template& whole : templates) {
    variants.push_back(whole);
    if (std::popcount(whole.trigger) <= 3) continue;
    for (Mask rest = whole.trigger; rest != 0; rest &= rest - 1)
      variants.push_back({whole.trigger ^ (rest & -rest), whole.recovery, whole.superlayers});
  }
  return without_redundant(variants);
}

}  // namespace mdctrig::train
