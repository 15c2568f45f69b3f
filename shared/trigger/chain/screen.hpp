#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "mdctrig/library/library.hpp"

namespace mdctrig {

/// A cheap test that rules out nearly all windows, but never one in which a template fires. A window passes
/// if, for some branch, the anchor cell and both cells of one of its pairs are hit. Every trigger contains
/// three such cells. Testing a fourth cell, or a deeper tree, would cost more than resolving the few windows
/// that it would stop.
struct Screen {
  /// Cells are given by their bit numbers in a Mask. A trigger with fewer than three cells repeats one.
  struct Pair {
    std::array<std::uint8_t, 2> cells;
    std::uint64_t superlayers;  ///< The superlayers in which any template that this pair covers applies.
  };
  struct Branch {
    std::uint8_t anchor;
    std::vector<Pair> pairs;
  };

  /// Triggers that need more than `rows` rows never fire, and are left out.
  Screen(std::span<const Template> templates, int rows);

  std::vector<Branch> branches;
};

}  // namespace mdctrig
