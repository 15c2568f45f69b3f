#include "mdctrig/event/event_csv.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig {
namespace {

/// Writes a comma and the value at `to`, and returns the end of the written text.
template <class T>
char* write_cells(ColumnForm form, T value, char* to) {
  if constexpr (std::is_same_v<T, Wire>)
    if (form == ColumnForm::pair)
      return fmt::format_to(to, FMT_COMPILE(",{},{}"), layer_of(value), number_of(value));
  if constexpr (std::is_same_v<T, Mask>)
    if (form == ColumnForm::mask) return fmt::format_to(to, FMT_COMPILE(",0x{:012x}"), value);
  return fmt::format_to(to, FMT_COMPILE(",{}"), value);
}

/// Appends a line for each of an event's rows in a table: run, event, the table's columns and `ending`.
void append_rows(const Frame& frame, Table table, std::size_t event, std::string_view ending,
                 std::string& text) {
  constexpr std::size_t widest_cell = 25;  // "-1.7976931348623157e+308,"
  constexpr std::size_t most_cells = sizeof(FrameColumns<ReadColumn>) / sizeof(ByteView) + 4;
  std::array<char, most_cells * widest_cell> line;
  char* start = fmt::format_to(line.data(), FMT_COMPILE("{}"), frame.header.run);
  if (table != Table::events) start = fmt::format_to(start, FMT_COMPILE(",{}"), frame.numbers[event]);
  for (auto [row, end] = frame.rows_of(table, event); row < end; ++row) {
    char* to = start;
    for_each_column(
        [&]<class T>(const ColumnInfo& column, std::span<const T> values) {
          if (!column.is_value_of(table) || values.empty()) return;
          to = column.form == ColumnForm::word
                   ? fmt::format_to(to, FMT_COMPILE(",{}"),
                                    frame.word(table, static_cast<std::size_t>(values[row])))
                   : write_cells(column.form, values[row], to);
        },
        frame);
    text.append(line.data(), std::ranges::copy(ending, to).out - line.data());
  }
}

std::string headings_of(Table table, std::uint16_t content) {
  std::string headings = table == Table::events ? "run" : "run,event";
  for_each_column([&](const ColumnInfo& column) {
    if (column.is_value_of(table) && column.is_in(content)) headings.append(",").append(column.headings);
  });
  return headings;
}

std::string describe_columns(std::uint16_t columns) {
  return columns == 0 ? "wires alone" : hit_column_names(columns);
}

}  // namespace

std::string HitCsvColumns::header() const {
  return headings_of(Table::hits, hit_columns) + (decision ? ",flags,decision\n" : ",flags\n");
}

std::optional<HitCsvColumns> HitCsvColumns::of(std::string_view header) {
  HitCsvColumns columns{.decision = header.contains(",decision")};
  for (const HitColumnInfo& column : hit_column_infos)
    if (header.contains(fmt::format(",{},", column.name))) columns.hit_columns |= column.bit;
  return header == columns.header() ? std::optional(columns) : std::nullopt;
}

std::string objection_to_hits_alone(const Frame& frame) {
  if (!frame.has(content::hits_omitted) || !frame.is_filtered()) return {};
  return fmt::format("the events have {} only, which need {} or a .hits file",
                     result_table_names(frame.header.content),
                     result_table_names(frame.header.content, "--"));
}

std::string objection_to_hit_rows(const Frame& frame, HitCsvColumns columns) {
  if (frame.header.has_unknown_columns)
    return "the events have a column that this release does not know, which only .hits can hold";
  if (const std::uint16_t own = HitCsvColumns::of(frame).hit_columns; own != columns.hit_columns)
    return fmt::format("the events differ in their columns ({} after {}), which only .hits can hold",
                       describe_columns(own), describe_columns(columns.hit_columns));
  if (frame.is_filtered() && !columns.decision)
    return "the trigger's output would pass for raw events after rows without a decision column; write a new "
           "CSV, or .hits";
  std::uint16_t unreadable = 0;
  for_each_hit_column(
      [&]<class T>(auto bit, std::span<const T> values) {
        if constexpr (std::is_floating_point_v<T>)
          unreadable |= std::ranges::all_of(values, [](T value) { return std::isfinite(value); }) ? 0 : bit;
      },
      frame);
  if (unreadable == 0) return {};
  return fmt::format("a value of {} is not a finite number, which only .hits can hold",
                     hit_column_names(unreadable));
}

std::string objection_to_repeat(const Frame& frame, std::size_t event) {
  return fmt::format(
      "event {} of run {} comes twice, and would be read back as one; write .hits, or number the runs apart",
      frame.numbers[event], frame.header.run);
}

void append_hit_rows(const Frame& frame, std::size_t event, HitCsvColumns columns, std::string& text) {
  std::string ending = fmt::format(",{}", frame.flags[event]);
  // In hexadecimal, which spreadsheets and pandas keep as text and so never round.
  if (columns.decision) ending += fmt::format(",0x{:016x}", frame.header.decision);
  append_rows(frame, Table::hits, event, ending + '\n', text);
}

std::uint16_t ResultPaths::content() const {
  std::uint16_t bits = 0;
  for (const TableInfo& table : result_tables) bits |= (*this)[table.table].empty() ? 0 : table.bit;
  return bits;
}

void ResultPaths::require_csv() const {
  for (const TableInfo& table : table_infos)
    if (const std::string& path = (*this)[table.table]; !path.empty() && !has_extension(path, ".csv"))
      throw Error("{}: the name of the file for the {} must end in .csv", path, table.name);
}

std::string result_table_names(std::uint16_t content, std::string_view prefix) {
  std::string names;
  for (const TableInfo& table : result_tables)
    if (content & table.bit) names.append(names.empty() ? "" : " and ").append(prefix).append(table.name);
  return names;
}

std::string result_csv_header(Table table) {
  return headings_of(table, info_of(table).bit | content::outcome) + '\n';
}

void append_result_rows(const Frame& frame, Table table, std::size_t event, std::string& text) {
  // Without tracks, the trigger accepts every event and writes no outcomes. Raw events have none.
  const bool lacks_outcome = table == Table::events && !frame.has(content::outcome);
  append_rows(frame, table, event,
              !lacks_outcome               ? "\n"
              : frame.header.decision != 0 ? ",accepted\n"
                                           : ",\n",
              text);
}

}  // namespace mdctrig
