// The rows of a conditions table.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "mdctrig/table_reading/table.hpp"

namespace mdctrig::condition_rows {

enum : std::size_t { condition, layer, wire, value };
using Cells = std::array<std::string, 4>;  ///< By column.

/// The first and last of the numbers below `count` that a cell names: one, a range, or "all".
std::pair<int, int> range_in(const TableRow& row, std::size_t column, int count);
/// Throws unless the row's layer and wire are empty.
void require_whole_chamber(const TableRow& row);

/// The cell for a range of layers or wires.
std::string range_cell(int first, int last);
/// The cell for a number. It reads back exactly, whichever separator the table has.
std::string real_cell(double number);

}  // namespace mdctrig::condition_rows
