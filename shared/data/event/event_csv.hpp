// Writes a frame's tables as CSV. hit_table.hpp reads the hits back.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// The optional columns of a hit CSV.
struct HitCsvColumns {
  /// Those of a CSV that starts with this frame.
  static HitCsvColumns of(const Frame& frame) {
    return {static_cast<std::uint16_t>(frame.header.content & content::hit_columns),
            frame.header.decision != 0};
  }
  /// Those that give this first line, if any do.
  static std::optional<HitCsvColumns> of(std::string_view header);
  std::string header() const;

  std::uint16_t hit_columns = 0;  ///< As content bits.
  bool decision = false;          ///< The column that marks rows as the trigger's output.
};

/// Why this frame's rows would not read back from a CSV with these columns. Empty if they would, as long as
/// no other event there has the same run and number.
std::string objection_to_hit_rows(const Frame& frame, HitCsvColumns columns);
/// Why a hit CSV, with no result table's CSV beside it, would lose what this frame carries. Empty if it would
/// not.
std::string objection_to_hits_alone(const Frame& frame);
/// Why an event whose run and number a CSV has already cannot be added.
std::string objection_to_repeat(const Frame& frame, std::size_t event);
void append_hit_rows(const Frame& frame, std::size_t event, HitCsvColumns columns, std::string& text);

/// By result table: the CSV file that it goes to, or an empty path.
struct ResultPaths : ByTable<std::string> {
  /// The tables that have a path, as content bits.
  std::uint16_t content() const;
  /// Throws unless each of the paths ends in .csv.
  void require_csv() const;
};

/// The result tables among these content bits, each after `prefix`, such as "--segments".
std::string result_table_names(std::uint16_t content, std::string_view prefix = "");
/// The first line of a result table's CSV.
std::string result_csv_header(Table table);
void append_result_rows(const Frame& frame, Table table, std::size_t event, std::string& text);

}  // namespace mdctrig
