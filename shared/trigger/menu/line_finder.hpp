#pragma once

#include <vector>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/menu/menu.hpp"

namespace mdctrig {

/// Works out which lines hold for each event of a frame. It handles 64 lines at once, as the bits of a word.
class LineFinder {
 public:
  static constexpr std::size_t most_lines = 64;

  /// For each event, bit i says whether `lines[i]` holds, before its prescale. The frame has tracks.
  void find(std::span<const MenuLine> lines, const Frame& frame, std::span<std::uint64_t> held);

 private:
  /// A track's direction as a unit vector, and its momentum in MeV/c.
  struct Momentum {
    float x, y, z, size;
  };
  struct Pair {
    std::uint32_t event, first, second;
  };

  void test_tracks(std::span<const MenuLine> lines, const Frame& frame);
  void test_pairs(std::span<const MenuLine> lines, const Frame& frame);
  void test_pair_block(std::span<const MenuLine> lines, const Frame& frame);

  std::vector<Expression::Block> variables_ = std::vector<Expression::Block>(track_variables().size());
  std::vector<std::uint64_t> met_by_track_;  ///< The lines whose `track` each track meets.
  std::vector<std::uint64_t> met_by_pair_;   ///< For each event, the lines whose `pair` two such tracks meet.
  std::vector<Momentum> momenta_;
  std::vector<Pair> pairs_;  ///< At most a block, waiting to be tested.
};

}  // namespace mdctrig
