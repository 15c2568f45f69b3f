// The screen in the form that the vector code reads.
#pragma once

#include <array>
#include <vector>

#include "mdctrig/chain/grid_layout.hpp"
#include "mdctrig/chain/screen.hpp"
#include "mdctrig/io/bytes.hpp"

namespace mdctrig::cpu {

/// The screen works on a bit-sliced grid. A *tile* is 32 consecutive vectors of the grid, which are its
/// *stripes*. A *plane* holds one row of a tile, with a bit for each position. It takes four vectors, called
/// *phases*: bit s of 32-bit lane d of phase p is position 4d + p of stripe s. Phases beyond the fourth
/// follow the same formula. So to test the cell in column c of every window, we read the row's plane from
/// phase c on, and every load is aligned.
inline constexpr std::size_t tile_stripes = 32;
inline constexpr std::size_t plane_phases = 4;
inline constexpr std::size_t row_phases = plane_phases + window_columns - 1;
/// Windows reach into a tile's last stripe, but do not start there: it is also the next tile's first.
inline constexpr std::size_t screened_stripes = tile_stripes - 1;
/// The number of positions that one tile screens with the widest vectors. Narrower vectors take several
/// tiles.
inline constexpr std::size_t screened_positions = 64 * screened_stripes;

/// The screen, regrouped into branches of four, two or one pairs, since loops of varying length are
/// mispredicted.
struct PlaneScreen {
  PlaneScreen(Screen screen, const GridLayout& layout, std::size_t vector_bytes);

  /// Each cell is given as the offset in bytes of its plane.
  template <std::size_t Pairs>
  struct Branch {
    std::uint32_t zone;  ///< The offset in `zones`.
    std::uint16_t anchor;
    std::array<std::array<std::uint16_t, 2>, Pairs> pairs;
  };

  /// One past the last position at which a window starts, rounded up to a multiple of `screened_positions`.
  std::size_t end;
  /// A *zone* is the set of windows in the superlayers that a branch applies to, stored as a plane for each
  /// tile.
  Aligned<std::uint32_t> zones;
  std::vector<Branch<4>> of_four;
  std::vector<Branch<2>> of_two;
  std::vector<Branch<1>> of_one;
};

}  // namespace mdctrig::cpu
