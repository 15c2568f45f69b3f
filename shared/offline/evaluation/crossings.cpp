#include "mdctrig/evaluation/crossings.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>

namespace mdctrig::evaluation {

Crossings CrossingCounter::count(std::span<const std::int32_t> tracks, const Frame& out, std::size_t event) {
  assert(tracks.size() <= most_tracks);
  const auto tracks_among = [](std::uint64_t owners) { return std::popcount(owners >> 1); };
  Crossings crossings;

  // `owners_` needs no clearing. A segment holds only kept hits, so this loop writes every cell that the loop
  // over segments reads.
  std::array<std::uint64_t, max_superlayers> crossed{};
  for (std::size_t i = out.hit_begin[event]; i < out.hit_begin[event + 1]; ++i) {
    std::size_t owner = 0;
    for (std::size_t k = 0; k < tracks.size(); ++k) owner = tracks[k] == out.track[i] ? k + 1 : owner;
    owners_[chamber_.cell(out.wires[i])] = owner;
    crossed[chamber_.layers()[layer_of(out.wires[i])].superlayer] |= std::uint64_t{1} << owner;
  }
  for (const std::uint64_t owners : crossed) crossings.count += tracks_among(owners);

  for (std::size_t i = out.segment_begin[event]; i < out.segment_begin[event + 1]; ++i) {
    std::uint64_t inside = 0;
    chamber_.for_each_cell(out.segment_windows[i], out.segment_hits[i],
                           [&](Cell cell) { inside |= std::uint64_t{1} << owners_[cell]; });
    crossings.segments += tracks_among(inside);
  }
  return crossings;
}

}  // namespace mdctrig::evaluation
