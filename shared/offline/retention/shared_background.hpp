// Events made by overlay repeat a limited stock of recorded background. Those that share it are one draw to
// any statistic, and belong on one side of a split. Files do not say which they are, so the hits must.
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
/// Whether so much of the chamber is lit that one event cannot be told from another by its wires.
constexpr bool all_look_alike(std::size_t hits, int chamber_wires) {
  return std::cmp_greater(hits, chamber_wires / 3);
}

/// A MinHash of an event's background wires: in each bin, two sketches agree about as often as a wire of
/// either event is in both.
struct BackgroundSketch {
  static constexpr std::size_t bins = 32;
  static constexpr std::uint16_t empty = 0xffff;

  /// Empty without truth, and where all events look alike.
  BackgroundSketch(const Frame& frame, std::size_t event, int chamber_wires);

  /// True also if tracks or inefficiency have taken a few of the wires from either.
  bool same_background(const BackgroundSketch& other) const;

  std::array<std::uint16_t, bins> least;
};

/// Remembers the first 65,536 different backgrounds, in 9 MB at most.
class SharedBackground {
 public:
  static constexpr std::size_t capacity = 1 << 16;

  /// The `name` that was given with the first event of this background: this one's, if it is new.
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
  /// By the hash of four bins: 1 + the index of the first sketch to have them, or 0.
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(1 << slot_bits);
  std::uint64_t repeats_ = 0;
};

}  // namespace mdctrig
