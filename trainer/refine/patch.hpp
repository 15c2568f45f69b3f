#pragma once

#include <bit>
#include <cstdint>

#include "mdctrig/library/library.hpp"

namespace mdctrig::train {

/// A window's cells, at bit 8 × column + row. One load from an array with a byte for each column gives this
/// layout.
using Patch = std::uint64_t;
inline constexpr int patch_cells = 64;
constexpr int row_in_patch(int cell) { return cell % max_rows; }
constexpr int column_in_patch(int cell) { return cell / max_rows; }

/// Turns a mask into a patch, or a patch into a mask.
constexpr std::uint64_t transposed(std::uint64_t cells) {
  std::uint64_t result = 0;
  for (int cell = 0; cell < patch_cells; ++cell) result |= (cells >> cell & 1) << (cell % 8 * 8 + cell / 8);
  return result;
}

/// The number of empty columns before and after the cells of a patch, which must not be empty.
constexpr int room_before(Patch patch) { return std::countr_zero(patch) / max_rows; }
constexpr int room_after(Patch patch) { return std::countl_zero(patch) / max_rows; }

/// The patch moved towards higher columns, or lower ones if `columns` is negative.
constexpr Patch shifted(Patch patch, int columns) {
  return columns >= 0 ? patch << columns * max_rows : patch >> -columns * max_rows;
}
constexpr int shift_to_centre(Patch patch) { return (room_after(patch) - room_before(patch)) / 2; }

/// A template while it is being refined.
struct Pattern {
  Patch trigger = 0;
  Patch recovery = 0;
  std::uint64_t superlayers = 0;
  float gain = 0;  ///< What it added to the objective when that was last worked out.

  Template to_template() const { return {transposed(trigger), transposed(recovery), superlayers}; }
};

}  // namespace mdctrig::train
