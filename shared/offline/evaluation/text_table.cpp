#include "mdctrig/evaluation/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace mdctrig::text_table {
namespace {

bool blank(const std::string& cell) { return cell == "-"; }

}  // namespace

std::string text(const Figure& figure, int digits, double scale, std::string_view unit) {
  if (std::isnan(figure.value)) return "-";
  const std::string value = fmt::format("{:.{}f}{}", scale * figure.value, digits, unit);
  return std::isnan(figure.error) ? value : fmt::format("{} ± {:.{}f}", value, scale * figure.error, digits);
}

std::string percent(const Figure& figure) { return text(figure, 2, 100, "%"); }

bool has_no_figure(const Row& row) { return std::all_of(row.begin() + 1, row.end(), blank); }

std::string table(std::vector<Row> rows) {
  std::erase_if(rows, has_no_figure);
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return blank(row[column]); }))
      continue;
    std::size_t width = 0;
    for (const Row& row : rows) width = std::max(width, row[column].size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      lines[i] += column == 0 ? fmt::format("{:<{}}", rows[i][column], width)
                              : fmt::format("  {:>{}}", rows[i][column], width);
    }
  }
  std::string all = "\n";
  for (const std::string& line : lines) all += line + '\n';
  return all;
}

}  // namespace mdctrig::text_table
