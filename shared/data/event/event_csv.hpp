// Writes a frame's tables as CSV. hit_table.hpp reads the hits back.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// The optional columns of a hit CSV.
struct HitCsvColumns {
  /// The columns of a CSV whose first rows come from this frame.
  static HitCsvColumns of(const Frame& frame) {
    return {static_cast<std::uint16_t>(frame.header.content & content::hit_columns),
            frame.header.decision != 0};
  }
  /// The columns that a CSV's header line names. Empty if the line is not a header that `header()` writes.
  static std::optional<HitCsvColumns> of(std::string_view header);
  std::string header() const;

  std::uint16_t hit_columns = 0;  ///< As content bits.
  bool decision = false;          ///< The column that marks rows as the trigger's output.
};

/// Returns the reason why this frame's rows would not read back correctly from a CSV with these columns, or
/// an empty string. The caller must check separately that no run and event number occurs twice.
std::string objection_to_hit_rows(const Frame& frame, HitCsvColumns columns);
/// Returns the reason why a hit CSV alone, without a CSV for a result table, would lose this frame's content,
/// or an empty string.
std::string objection_to_hits_alone(const Frame& frame);
/// The message for refusing an event because the CSV already has an event with the same run and number.
std::string objection_to_repeat(const Frame& frame, std::size_t event);
void append_hit_rows(const Frame& frame, std::size_t event, HitCsvColumns columns, std::string& text);

/// For each result table, the path of the CSV file to write, or an empty string.
struct ResultPaths : ByTable<std::string> {
  /// The tables that have a path, as content bits.
  std::uint16_t content() const;
  /// Throws unless each of the paths ends in .csv.
  void require_csv() const;
};

/// The names of the result tables that these content bits include. Each name follows `prefix`, as in
/// "--segments".
std::string result_table_names(std::uint16_t content, std::string_view prefix = "");
/// The first line of a result table's CSV.
std::string result_csv_header(Table table);
void append_result_rows(const Frame& frame, Table table, std::size_t event, std::string& text);

}  // namespace mdctrig
