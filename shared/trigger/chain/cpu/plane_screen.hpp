// The screen in the form that the vector code reads.
#pragma once

#include <array>
#include <vector>

#include "mdctrig/chain/grid_layout.hpp"
#include "mdctrig/chain/screen.hpp"
#include "mdctrig/io/bytes.hpp"

namespace mdctrig::cpu {

/// A *tile* is 32 vectors of a grid, its *stripes*, and a *plane* has a bit for each of its positions. That
/// takes four vectors, the *phases*: bit s of 32-bit lane d of phase p stands for position 4d + p of stripe
/// s. Phases go on past the fourth by the same rule. So the plane of a window's cell is that of its row, read
/// from as many phases on as the cell's column, and every load is aligned.
inline constexpr std::size_t tile_stripes = 32;
inline constexpr std::size_t plane_phases = 4;
inline constexpr std::size_t row_phases = plane_phases + window_columns - 1;
/// Windows reach into a tile's last stripe, but do not start there: it is also the next tile's first.
inline constexpr std::size_t screened_stripes = tile_stripes - 1;
/// The positions that one tile of the widest vectors screens, or several of narrower ones.
inline constexpr std::size_t screened_positions = 64 * screened_stripes;

/// In branches of fixed sizes, since loops of varying length are mispredicted.
struct PlaneScreen {
  PlaneScreen(Screen screen, const GridLayout& layout, std::size_t vector_bytes);

  /// Cells go by the offsets of their planes.
  template <std::size_t Pairs>
  struct Branch {
    std::uint32_t zone;  ///< The offset in `zones`.
    std::uint16_t anchor;
    std::array<std::array<std::uint16_t, 2>, Pairs> pairs;
  };

  std::size_t end;  ///< After the last window's start, and a multiple of `screened_positions`.
  /// A *zone* is the windows of the superlayers that some branch applies to, as a plane for each tile.
  Aligned<std::uint32_t> zones;
  std::vector<Branch<4>> of_four;
  std::vector<Branch<2>> of_two;
  std::vector<Branch<1>> of_one;
};

}  // namespace mdctrig::cpu
