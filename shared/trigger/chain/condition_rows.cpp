#include "mdctrig/chain/condition_rows.hpp"

#include <fmt/format.h>

#include <regex>

namespace mdctrig::condition_rows {

std::pair<int, int> range_in(const TableRow& row, std::size_t column, int count) {
  static const std::regex range(R"((\d{1,9}) *(?:-|\.\.) *(\d{1,9}))");
  const std::string text(row.text(column).substr(0, 40));
  if (row.is_empty(column)) row.fail("the layer or the wire is empty; for every one, write all");
  if (normal_name(text) == "all") return {0, count - 1};
  if (std::smatch ends; std::regex_match(text, ends, range)) {
    const std::pair both{std::stoi(ends[1]), std::stoi(ends[2])};
    if (both.first > both.second) row.fail(column, "runs backward; a range across wire 0 takes two rows");
    if (both.second >= count) row.fail(column, fmt::format("is outside 0 to {}", count - 1));
    return both;
  }
  // A spreadsheet takes 1-12 for a date, and leaves 1..12 alone.
  if (text.find_first_not_of("0123456789+.,eE", 1) != std::string::npos)
    row.fail(column, "is not a number, a range such as 16..31, or all");
  const int one = row.integer(column, 0, count - 1);
  return {one, one};
}

void require_whole_chamber(const TableRow& row) {
  if (!row.is_empty(layer) || !row.is_empty(wire))
    row.fail(condition, "holds for the whole chamber: leave layer and wire empty, and give a value");
}

std::string range_cell(int first, int last) {
  return first == last ? std::to_string(first) : fmt::format("{}..{}", first, last);
}

std::string real_cell(double number) {
  const std::string text = fmt::format("{}", number);
  // A table with semicolons refuses 1.234, which might mean 1234.
  return text.size() > 4 && text[text.size() - 4] == '.' ? text + '0' : text;
}

}  // namespace mdctrig::condition_rows
