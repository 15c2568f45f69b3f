#pragma once

#include <cstdint>

namespace mdctrig {

inline constexpr int max_layers = 64;
inline constexpr int max_wires = 1024;  ///< In one layer.
inline constexpr int max_superlayers = 32;
inline constexpr int max_rows = 8;  ///< Layers in one superlayer.
inline constexpr int window_columns = 8;

/// 1024 × layer + the wire's number in that layer.
using Wire = std::uint16_t;
constexpr Wire make_wire(int layer, int number) { return static_cast<Wire>(layer * max_wires + number); }
constexpr int layer_of(Wire wire) { return wire / max_wires; }
constexpr int number_of(Wire wire) { return wire % max_wires; }

/// 1024 × superlayer + the window's first column.
using Window = std::uint16_t;
constexpr Window make_window(int superlayer, int column) { return make_wire(superlayer, column); }
constexpr int superlayer_of(Window window) { return layer_of(window); }
constexpr int column_of(Window window) { return number_of(window); }

/// The cells of a window, one bit each.
using Mask = std::uint64_t;
constexpr Mask cell_bit(int row, int column) { return Mask{1} << (window_columns * row + column); }
/// The mask of every cell in the first `rows` rows. `rows` must be at least 1.
constexpr Mask rows_mask(int rows) { return ~Mask{0} >> (window_columns * (max_rows - rows)); }

}  // namespace mdctrig
