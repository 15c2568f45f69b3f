// A library in the form that the vector code reads. docs/architecture.md explains the steps.
#pragma once

#include <array>
#include <vector>

#include "mdctrig/library/library.hpp"
#include "mdctrig/match/grid_layout.hpp"
#include "mdctrig/match/screen.hpp"

namespace mdctrig::cpu {

/// The screen works on this many positions at a time: four of the widest vectors, at a bit each.
inline constexpr int block_positions = 2048;

/// Vectors can look up bytes in a table of 16, so a function of a byte is split into its two halves.
using NibbleTable = std::array<std::uint8_t, 16>;
using ByteTable = std::array<NibbleTable, 2>;

/// Eight templates, one to each bit of a byte.
struct alignas(32) TemplateGroup {
  std::array<ByteTable, max_rows>
      satisfied;  ///< By a row's hits: the templates that need no more of that row.
  std::array<ByteTable, max_rows> recovered;  ///< By the templates that fired: their recoveries in a row.
  ByteTable applying;                         ///< The templates of superlayers 0 to 15, and of 16 to 31.
};

/// A 16-bit value for each layer, as its two bytes.
struct alignas(64) LayerTable {
  using Plane = std::array<std::uint8_t, max_layers>;
  void set(int layer, int value);

  Plane low{};
  Plane high{};
};

/// By a byte of bits: the shuffle that brings those of eight 16-bit lanes to the front.
extern const std::array<NibbleTable, 256> compress_shuffles;

struct Tables {
  explicit Tables(const Library& library);

  /// How wire numbers become columns.
  enum class Columns {
    same,     ///< They are the columns.
    rotated,  ///< By adding `rotations`, around the ring.
    listed,   ///< By `listed_columns`: some layer has fewer wires than its superlayer has columns.
  };

  LayerTable starts;     ///< The position of column 0.
  LayerTable wires;      ///< 0 in a layer that the chamber lacks.
  LayerTable rotations;  ///< The column of wire 0.
  LayerTable row_bits;   ///< 1 << row.
  Columns columns = Columns::same;
  std::vector<std::uint16_t> listed_columns;  ///< By wire.

  GridLayout layout;
  std::vector<std::uint16_t> positions;  ///< 0, 1, 2 and so on, for `compress` to choose from.
  Screen screen;
  std::vector<TemplateGroup> groups;
};

}  // namespace mdctrig::cpu
