#pragma once

#include <vector>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {

/// All superlayers' columns in one line. Each superlayer is followed by a copy of its first eight columns, so
/// that every window is eight consecutive positions and wrap-around needs no arithmetic.
struct GridLayout {
  struct Ring {
    int start;
    int columns;
  };

  /// The line is padded to a multiple of `granule` positions.
  GridLayout(const Chamber& chamber, int granule);

  int position(Cell cell) const { return rings[cell.superlayer].start + cell.column; }
  /// How much further on a cell's column is repeated, or 0 if it is not.
  int to_copy(Cell cell) const { return cell.column < window_columns ? rings[cell.superlayer].columns : 0; }
  int size() const { return static_cast<int>(windows.size()); }

  std::vector<Ring> rings;
  std::vector<Window> windows;  ///< By position: the window that starts at its column.
  /// A bit a position: whether it is a column, and not a copy or padding.
  std::vector<std::uint64_t> starts;
  int rows = 0;  ///< Of the tallest superlayer.
};

}  // namespace mdctrig
