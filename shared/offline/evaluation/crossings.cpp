#include "mdctrig/evaluation/crossings.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>

namespace mdctrig::evaluation {

CrossingCounter::CrossingCounter(const Chamber& chamber)
    : chamber_(chamber),
      stride_(std::ranges::max(chamber.layers(), {}, &Layer::wires).wires),
      place_of_(max_layers * max_wires),
      owners_(chamber.layers().size() * stride_) {
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer) {
    for (int number = 0; number < chamber.layers()[layer].wires; ++number) {
      const Wire wire = make_wire(layer, number);
      place_of_[wire] = layer * stride_ + chamber.cell(wire).column;
    }
  }
}

Crossings CrossingCounter::count(std::span<const std::int32_t> tracks, const Frame& out, std::size_t event) {
  assert(tracks.size() <= most_tracks);
  const auto tracks_among = [](std::uint64_t owners) { return std::popcount(owners >> 1); };
  Crossings crossings;

  // A segment holds kept hits only, so every cell that is looked at below is written here.
  std::array<std::uint64_t, max_superlayers> crossed{};
  for (std::size_t i = out.hit_begin[event]; i < out.hit_begin[event + 1]; ++i) {
    std::size_t owner = 0;
    for (std::size_t k = 0; k < tracks.size(); ++k) owner = tracks[k] == out.track[i] ? k + 1 : owner;
    owners_[place_of_[out.wires[i]]] = owner;
    crossed[chamber_.layers()[layer_of(out.wires[i])].superlayer] |= std::uint64_t{1} << owner;
  }
  for (const std::uint64_t owners : crossed) crossings.count += tracks_among(owners);

  for (std::size_t i = out.segment_begin[event]; i < out.segment_begin[event + 1]; ++i) {
    const Superlayer& grid = chamber_.superlayers()[superlayer_of(out.segment_windows[i])];
    std::uint64_t inside = 0;
    for (Mask cells = out.segment_hits[i]; cells != 0; cells &= cells - 1) {
      const unsigned cell = std::countr_zero(cells);
      unsigned column = column_of(out.segment_windows[i]) + cell % window_columns;
      column -= column < static_cast<unsigned>(grid.columns) ? 0 : grid.columns;
      inside |= std::uint64_t{1} << owners_[(grid.first_layer + cell / window_columns) * stride_ + column];
    }
    crossings.segments += tracks_among(inside);
  }
  return crossings;
}

}  // namespace mdctrig::evaluation
