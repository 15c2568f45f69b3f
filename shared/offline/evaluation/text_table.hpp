// Tables of figures as aligned text. A cell without a figure is "-".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mdctrig/retention/tally.hpp"

namespace mdctrig::text_table {

using Row = std::vector<std::string>;

/// The cell for a figure and its error, both multiplied by `scale`.
std::string text(const Figure& figure, int digits, double scale = 1, std::string_view unit = "");
std::string percent(const Figure& figure);

bool has_no_figure(const Row& row);
/// The first row is the heading. A row or column with no figure in it is left out.
std::string table(std::vector<Row> rows);

}  // namespace mdctrig::text_table
