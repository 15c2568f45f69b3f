// Writes hits and segments as CSV. hit_table.hpp reads them.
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
/// Why a hit CSV, with no segment CSV beside it, would lose what this frame carries. Empty if it would not.
std::string objection_to_hits_alone(const Frame& frame);
/// Why an event whose run and number a CSV has already cannot be added.
std::string objection_to_repeat(const Frame& frame, std::size_t event);
void append_hit_rows(const Frame& frame, std::size_t event, HitCsvColumns columns, std::string& text);

/// Throws unless `path` ends in .csv.
void require_segment_csv(const std::string& path);
inline constexpr std::string_view segment_csv_header = "run,event,superlayer,column,template,hits\n";
void append_segment_rows(const Frame& frame, std::size_t event, std::string& text);
void append_segment_rows(const Frame& frame, std::string& text);

}  // namespace mdctrig
