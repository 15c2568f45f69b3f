#pragma once

#include <string>
#include <string_view>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// Reads a hit CSV into frames, back to back. Events keep the order of their first rows, hits their own.
Bytes read_hit_csv(const std::string& path, const Chamber& chamber);

/// The first line of a hit CSV for frames with this content.
std::string hit_csv_header(std::uint16_t content);
void append_hit_rows(const Frame& frame, std::string& text);

inline constexpr std::string_view segment_csv_header = "run,event,superlayer,column,template,hits\n";
void append_segment_rows(const Frame& frame, std::string& text);

}  // namespace mdctrig
