// Finds the cells of many CSV lines at once, and reads those that are short integers, in vector code. Done
// cell by cell, as CSV libraries do, that is most of the time that reading hits takes.
#pragma once

#include <cstdint>
#include <string_view>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

struct CellIndex {
  static constexpr std::size_t max_text_bytes = 8 << 10;
  static constexpr std::size_t reach = 64;  ///< How far past a text it may read.

  /// Takes each separator, \r and \n for the end of a cell. Quotation marks mean nothing to it.
  void scan(std::string_view text, char separator);

  std::size_t cells = 0;
  std::size_t line_ending_bytes = 0;
  /// Cell i lies between `starts[i]` and the byte before `starts[i + 1]`.
  Buffer<std::uint64_t> starts = Buffer<std::uint64_t>(max_text_bytes + reach);
  /// `unusual_cell` for a cell that is no integer of up to eight characters.
  Buffer<std::int64_t> integers = Buffer<std::int64_t>(max_text_bytes + reach);
};

}  // namespace mdctrig
