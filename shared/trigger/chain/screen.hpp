#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "mdctrig/library/library.hpp"

namespace mdctrig {

/// A cheap test that rules out nearly all windows, and none in which a template fires. A window passes if it
/// has the anchor of some branch and one of that branch's pairs, and every trigger contains three such cells.
/// A fourth cell, or a deeper tree, would cost more to test than the few windows that it stops.
struct Screen {
  /// Cells go by their bits in a Mask. The cells of a trigger of under three are repeated.
  struct Pair {
    std::array<std::uint8_t, 2> cells;
    std::uint64_t superlayers;  ///< Where the templates that it stands for apply.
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
