#pragma once

#include <vector>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {

/// Lays out all superlayers' columns in one line, whose indices are called *positions*. Each superlayer is
/// followed by a copy of its first eight columns, so that every window is eight consecutive positions and
/// wrap-around needs no arithmetic.
struct GridLayout {
  /// One superlayer's positions.
  struct Stretch {
    int start;
    int columns;
  };

  /// The line is padded to a multiple of `granule` positions.
  GridLayout(const Chamber& chamber, int granule);

  int position(Cell cell) const { return superlayers[cell.superlayer].start + cell.column; }
  /// The distance from a cell's position to the copy of its column, or 0 if the column has no copy.
  int to_copy(Cell cell) const {
    return cell.column < window_columns ? superlayers[cell.superlayer].columns : 0;
  }
  int size() const { return static_cast<int>(windows.size()); }

  std::vector<Stretch> superlayers;
  std::vector<Window> windows;  ///< For each position, the window that starts at its column.
  /// A bit for each position, set if it is a real column and not a copy or padding.
  std::vector<std::uint64_t> starts;
  int rows = 0;  ///< The number of rows in the tallest superlayer.
};

}  // namespace mdctrig
