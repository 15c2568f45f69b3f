#include "mdctrig/event/event_csv.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig {
namespace {

/// Appends a row for each of an event's indices: run, event, and what `cells(index, to)` writes.
template <class Cells>
void append_rows(const Frame& frame, std::size_t event, std::span<const std::uint32_t> begin,
                 std::string& text, Cells cells) {
  constexpr std::size_t widest_cell = 25;  // "-1.7976931348623157e+308,"
  std::array<char, (7 + hit_column_infos.size()) * widest_cell> row;
  char* const start =
      fmt::format_to(row.data(), FMT_COMPILE("{},{},"), frame.header.run, frame.numbers[event]);
  for (std::size_t index = begin[event]; index < begin[event + 1]; ++index) {
    char* end = cells(index, start);
    *end++ = '\n';
    text.append(row.data(), end - row.data());
  }
}

std::string describe_columns(std::uint16_t columns) {
  return columns == 0 ? "wires alone" : hit_column_names(columns);
}

}  // namespace

std::string HitCsvColumns::header() const {
  const std::string names = hit_column_names(hit_columns, ",");
  return fmt::format("run,event,layer,wire,{}{}flags{}\n", names, names.empty() ? "" : ",",
                     decision ? ",decision" : "");
}

std::optional<HitCsvColumns> HitCsvColumns::of(std::string_view header) {
  HitCsvColumns columns{.decision = header.contains(",decision")};
  for (const HitColumnInfo& column : hit_column_infos)
    if (header.contains(fmt::format(",{},", column.name))) columns.hit_columns |= column.bit;
  return header == columns.header() ? std::optional(columns) : std::nullopt;
}

std::string objection_to_hits_alone(const Frame& frame) {
  if (!frame.has(content::hits_omitted) || !frame.is_filtered()) return {};
  return "the events have segments only, which need --segments or a .hits file";
}

std::string objection_to_hit_rows(const Frame& frame, HitCsvColumns columns) {
  if (const std::uint16_t own = HitCsvColumns::of(frame).hit_columns; own != columns.hit_columns)
    return fmt::format("the events differ in their columns ({} after {}), which only .hits can hold",
                       describe_columns(own), describe_columns(columns.hit_columns));
  if (frame.is_filtered() && !columns.decision)
    return "the trigger's output would pass for raw events after rows without a decision column; write a new "
           "CSV, "
           "or .hits";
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
  std::string ending = std::to_string(frame.flags[event]);
  // In hexadecimal, which spreadsheets and pandas keep as text and so never round.
  if (columns.decision) ending += fmt::format(",0x{:016x}", frame.header.decision);
  append_rows(frame, event, frame.hit_begin, text, [&](std::size_t hit, char* to) {
    to = fmt::format_to(to, FMT_COMPILE("{},{},"), layer_of(frame.wires[hit]), number_of(frame.wires[hit]));
    for_each_hit_column(
        [&](auto bit, auto column) {
          if (frame.has(bit)) to = fmt::format_to(to, FMT_COMPILE("{},"), column[hit]);
        },
        frame);
    return std::ranges::copy(ending, to).out;
  });
}

void require_segment_csv(const std::string& path) {
  if (!has_extension(path, ".csv")) throw Error("{}: a segment file's name must end in .csv", path);
}

void append_segment_rows(const Frame& frame, std::size_t event, std::string& text) {
  if (!frame.has(content::segments)) return;
  append_rows(frame, event, frame.segment_begin, text, [&](std::size_t segment, char* to) {
    const Window window = frame.segment_windows[segment];
    return fmt::format_to(to, FMT_COMPILE("{},{},{},0x{:012x}"), superlayer_of(window), column_of(window),
                          frame.segment_templates[segment], frame.segment_hits[segment]);
  });
}

void append_segment_rows(const Frame& frame, std::string& text) {
  for (std::size_t event = 0; event < frame.header.events; ++event) append_segment_rows(frame, event, text);
}

}  // namespace mdctrig
