#pragma once

#include "mdctrig/evaluation/by_cell.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig::evaluation {

/// A *crossing* is a pair of a track and a superlayer in which at least one of the track's hits was kept.
struct Crossings {
  std::size_t count = 0;
  std::size_t segments = 0;  ///< A segment counts once for each track that has a hit in it.
};

class CrossingCounter {
 public:
  /// The limit arises because a set of tracks is stored in one word, with a bit for each track.
  static constexpr std::size_t most_tracks = 63;

  explicit CrossingCounter(const Chamber& chamber) : chamber_(chamber) {}
  /// Counts the crossings and segments of up to `most_tracks` tracks, given by their track numbers. The event
  /// must have been judged.
  Crossings count(std::span<const std::int32_t> tracks, const Frame& out, std::size_t event);

 private:
  const Chamber& chamber_;
  /// For each cell, the track of its last kept hit, as an index into `tracks` counted from 1. 0 if the hit
  /// belongs to none of `tracks`.
  ByCell<std::uint8_t> owners_{chamber_};
};

}  // namespace mdctrig::evaluation
