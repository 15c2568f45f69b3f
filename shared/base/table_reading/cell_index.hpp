// Vector code that finds the cells of many CSV lines at once, and parses the cells that are short integers.
// Doing this cell by cell, as CSV libraries do, would take most of the time of reading hits.
#pragma once

#include <cstdint>
#include <string_view>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

struct CellIndex {
  static constexpr std::size_t max_text_bytes = 8 << 10;
  static constexpr std::size_t reach = 64;  ///< How many bytes past the end of the text `scan` may read.

  /// Ends a cell at every separator, \r and \n. Quotation marks get no special treatment.
  void scan(std::string_view text, char separator);

  std::size_t cells = 0;
  std::size_t line_ending_bytes = 0;
  /// Cell i lies between `starts[i]` and the byte before `starts[i + 1]`.
  Buffer<std::uint64_t> starts = Buffer<std::uint64_t>(max_text_bytes + reach);
  /// Each cell's value, or `unusual_cell` if it is not an integer of up to eight characters.
  Buffer<std::int64_t> integers = Buffer<std::int64_t>(max_text_bytes + reach);
};

}  // namespace mdctrig
