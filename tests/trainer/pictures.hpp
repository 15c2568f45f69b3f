#pragma once

#include <initializer_list>
#include <string_view>

#include "mdctrig/chamber/wire.hpp"

namespace mdctrig::train {

/// A mask from its rows, innermost first, with '#' for a cell.
inline Mask picture(std::initializer_list<std::string_view> rows) {
  Mask mask = 0;
  for (int row = 0; const std::string_view cells : rows) {
    for (std::size_t column = 0; column < cells.size(); ++column)
      if (cells[column] == '#') mask |= cell_bit(row, column);
    ++row;
  }
  return mask;
}

}  // namespace mdctrig::train
