// Writes hits and segments as CSV. hit_table.hpp reads them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// The first line of a hit CSV for frames with this content.
std::string hit_csv_header(std::uint16_t content);
/// The content that gives this first line, if any does.
std::optional<std::uint16_t> content_of_hit_csv(std::string_view header);
/// Why this frame's rows would not read back from a CSV with these hit columns. Empty if they would, as long
/// as no other event there has the same run and number.
std::string objection_to_hit_rows(const Frame& frame, std::uint16_t columns);
/// Why an event whose run and number a CSV has already cannot be added.
std::string objection_to_repeat(const Frame& frame, std::size_t event);
void append_hit_rows(const Frame& frame, std::size_t event, std::string& text);
void append_hit_rows(const Frame& frame, std::string& text);

/// Throws unless `path` ends in .csv.
void require_segment_csv(const std::string& path);
inline constexpr std::string_view segment_csv_header = "run,event,superlayer,column,template,hits\n";
void append_segment_rows(const Frame& frame, std::size_t event, std::string& text);
void append_segment_rows(const Frame& frame, std::string& text);

}  // namespace mdctrig
