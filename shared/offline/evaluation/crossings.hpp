#pragma once

#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig::evaluation {

/// A *crossing* is a superlayer that keeps a hit of a track.
struct Crossings {
  std::size_t count = 0;
  std::size_t segments = 0;  ///< Each counts once for each of the tracks that it holds a hit of.
};

class CrossingCounter {
 public:
  /// A bit each.
  static constexpr std::size_t most_tracks = 63;

  explicit CrossingCounter(const Chamber& chamber);
  /// Of up to `most_tracks` tracks, by their numbers, in an event that was judged.
  Crossings count(std::span<const std::int32_t> tracks, const Frame& out, std::size_t event);

 private:
  const Chamber& chamber_;
  // A cell's place is its layer × `stride_` + its column.
  std::size_t stride_;
  std::vector<std::uint32_t> place_of_;  ///< By wire.
  /// By place: where `tracks` has the track of the last kept hit there, from 1, or 0 if it does not.
  std::vector<std::uint8_t> owners_;
};

}  // namespace mdctrig::evaluation
