#pragma once

#include "mdctrig/evaluation/by_cell.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig::evaluation {

/// A *crossing* is a superlayer that keeps a hit of a track.
struct Crossings {
  std::size_t count = 0;
  std::size_t segments = 0;  ///< Each counts once for each of the tracks that it holds a hit of.
};

class CrossingCounter {
 public:
  /// A set of tracks is one word, with a bit for each.
  static constexpr std::size_t most_tracks = 63;

  explicit CrossingCounter(const Chamber& chamber) : chamber_(chamber) {}
  /// Of up to `most_tracks` tracks, by their numbers, in an event that was judged.
  Crossings count(std::span<const std::int32_t> tracks, const Frame& out, std::size_t event);

 private:
  const Chamber& chamber_;
  /// The index in `tracks`, counted from 1, of the last kept hit in each cell. 0 for any other hit.
  ByCell<std::uint8_t> owners_{chamber_};
};

}  // namespace mdctrig::evaluation
