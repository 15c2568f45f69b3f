#pragma once

#include <cstdint>
#include <vector>

#include "mdctrig/library/library.hpp"

namespace mdctrig {

/// Two cells of a window, by bit number. They may be the same.
struct CellPair {
  std::uint8_t first;
  std::uint8_t second;
};

/// Passes a window that has the `head` hit and one of its tails, which end before `tails_end` and start where
/// those of the branch before end.
struct ScreenBranch {
  CellPair head;
  std::uint16_t tails_end;
};

/// A cheap test that rules out nearly all windows, and none in which a template fires: every trigger contains
/// the head of some branch and one of its tails. Triggers share heads and tails where they can.
struct Screen {
  /// Triggers that need more than `rows` rows never fire, and are left out.
  Screen(std::span<const Template> templates, int rows);

  std::vector<ScreenBranch> branches;
  std::vector<CellPair> tails;
};

}  // namespace mdctrig
