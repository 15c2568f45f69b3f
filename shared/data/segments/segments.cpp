#include "mdctrig/segments/segments.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

constexpr double turn = 2 * std::numbers::pi;
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

}  // namespace

std::vector<Wire> segment_wires(const Chamber& chamber, Window window, Mask cells) {
  const int superlayer = superlayer_of(window);
  if (superlayer >= std::ssize(chamber.superlayers()))
    throw Error("a segment is in superlayer {}, which {} lacks", superlayer, chamber.describe());
  std::vector<Wire> wires;
  wires.reserve(std::popcount(cells));
  chamber.for_each_cell(window, cells, [&](Cell cell) {
    const std::optional<Wire> wire = chamber.wire_at(cell);
    if (!wire)
      throw Error("a segment has a cell in which {} has no wire; take the chamber from the library",
                  chamber.describe());
    wires.push_back(*wire);
  });
  return wires;
}

SegmentFit fit_segment(const Chamber& chamber, std::span<const Wire> wires) {
  if (wires.empty()) return {unknown, unknown, unknown};
  // Azimuths are measured from the first wire, so that they do not jump by 2π within the segment.
  const double origin = chamber.azimuth(wires.front());
  const auto azimuth = [&](Wire wire) { return std::remainder(chamber.azimuth(wire) - origin, turn); };
  const auto radius = [&](Wire wire) { return chamber.layers()[layer_of(wire)].radius_mm; };
  const auto mean = [&](auto value) {
    return std::transform_reduce(wires.begin(), wires.end(), 0.0, std::plus(), value) / std::ssize(wires);
  };

  const double mean_radius = mean(radius);
  const double variance = mean([&](Wire wire) { return std::pow(radius(wire) - mean_radius, 2); });
  const double covariance = mean([&](Wire wire) { return (radius(wire) - mean_radius) * azimuth(wire); });
  const bool one_layer = std::ranges::count(wires, layer_of(wires.front()), layer_of) == std::ssize(wires);
  const double centre = origin + mean(azimuth);
  return {.radius_mm = mean_radius,
          .azimuth_rad = centre - turn * std::floor(centre / turn),
          .direction_rad = one_layer ? unknown : std::atan(mean_radius * covariance / variance)};
}

void require_segments(const Chamber& chamber, const Frame& frame) {
  if (!frame.has(content::segments)) throw Error("the frame carries no segments");
  if (frame.header.chamber != chamber.id())
    throw Error("the frame is of another chamber than {}; take the chamber from the library",
                chamber.describe());
}

std::vector<TrackSegment> segments_of(const Chamber& chamber, const Frame& frame, std::size_t event) {
  assert(event < frame.header.events);
  require_segments(chamber, frame);
  const auto wire_of = [&](std::uint32_t row) { return frame.wires[row]; };
  std::vector<std::uint32_t> rows_by_wire(frame.wires_of(event).size());
  std::iota(rows_by_wire.begin(), rows_by_wire.end(), frame.hit_begin[event]);
  std::ranges::sort(rows_by_wire, {}, wire_of);

  std::vector<TrackSegment> segments;
  for (auto at = frame.segment_begin[event]; at < frame.segment_begin[event + 1]; ++at) {
    const Window window = frame.segment_windows[at];
    const std::vector<Wire> wires = segment_wires(chamber, window, frame.segment_hits[at]);
    std::vector<std::uint32_t> rows;
    for (const Wire wire : wires)
      std::ranges::copy(std::ranges::equal_range(rows_by_wire, wire, {}, wire_of), std::back_inserter(rows));
    std::ranges::sort(rows);
    segments.push_back({superlayer_of(window), column_of(window), frame.segment_templates[at],
                        std::move(rows), fit_segment(chamber, wires)});
  }
  return segments;
}

}  // namespace mdctrig
