// Events made by overlay reuse a limited stock of recorded background. Events that share a background are not
// independent: they count as one draw in any statistic, and must stay on the same side of a split into
// training and held-out events. Files do not record which events share a background, so this is inferred from
// the hits.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// Fibonacci hashing: a permutation that sends neighbouring wires far apart.
constexpr std::uint16_t scrambled(Wire wire) { return static_cast<std::uint16_t>(wire * 40503U); }
/// Whether so many wires are hit that events cannot be told apart by their wires.
constexpr bool all_look_alike(std::size_t hits, int chamber_wires) {
  return std::cmp_greater(hits, chamber_wires / 3);
}

/// A MinHash of an event's background wires. The chance that two sketches agree in a bin is about the Jaccard
/// similarity of the two sets of wires.
struct BackgroundSketch {
  static constexpr std::size_t bins = 32;
  static constexpr std::uint16_t empty = 0xffff;

  /// The sketch is empty if the frame has no truth, or if the event is so full that `all_look_alike` holds.
  BackgroundSketch(const Frame& frame, std::size_t event, int chamber_wires);

  /// Whether two events have the same background. Tolerates a few wires that either event lost to tracks or
  /// to inefficiency.
  bool same_background(const BackgroundSketch& other) const;

  std::array<std::uint16_t, bins> least;
};

/// Remembers the first 65,536 different backgrounds, in 9 MB at most.
class SharedBackground {
 public:
  static constexpr std::size_t capacity = 1 << 16;

  /// Returns the `name` that was passed with the first event that had this background. For a new background,
  /// returns this call's `name`.
  std::uint64_t first_with(const BackgroundSketch& sketch, std::uint64_t name);
  /// How many events had the background of an earlier one.
  std::uint64_t repeats() const { return repeats_; }

 private:
  static constexpr int slot_bits = 20;

  struct Known {
    BackgroundSketch sketch;
    std::uint64_t name;
  };
  std::vector<Known> known_;
  /// A hash table keyed by four consecutive bins. A slot holds 1 + the index of the first sketch with those
  /// bins, or 0 if it is unused.
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(1 << slot_bits);
  std::uint64_t repeats_ = 0;
};

}  // namespace mdctrig
