#include "mdctrig/event/event_summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace mdctrig {

void RowCounts::add(const FrameHeader& header) {
  content |= header.content;
  for (const TableInfo& table : table_infos) (*this)[table.table] += header.rows(table.table);
}

std::vector<std::string> RowCounts::describe(std::uint16_t also) const {
  std::vector<std::string> counts;
  for (const auto [table, name, bit] : std::span(table_infos).subspan<1>())
    if (((content | also) & bit) == bit) counts.push_back(fmt::format("{} {}", (*this)[table], name));
  return counts;
}

void EventSummary::add(const Frame& frame) {
  const FrameHeader& header = frame.header;
  frames += 1;
  rows.add(header);
  signal_hits += std::ranges::count_if(frame.track, [](std::int32_t track) { return track > 0; });
  chambers.insert(header.chamber);
  content_of_all &= header.content;
  if (header.decision != 0) events_by_decision[header.decision] += header.events;

  Run& run = runs[header.run];
  const auto [lowest, highest] = std::ranges::minmax(frame.numbers);
  run = {run.events + header.events, std::min(run.lowest, lowest), std::max(run.highest, highest)};
  for (std::uint32_t flags : frame.flags) {
    if (header.decision != 0 && (flags & flag::whole) == 0) ++filtered_events;
    for (; flags != 0; flags -= std::bit_floor(flags)) ++events_by_flag[std::bit_floor(flags)];
  }
}

std::string EventSummary::describe_runs() const {
  constexpr std::size_t most_listed = 3;
  std::string text;
  for (std::size_t listed = 0; const auto& [number, run] : runs) {
    if (listed++ == most_listed) return text + fmt::format(", and {} more runs", runs.size() - most_listed);
    text +=
        fmt::format("{}events {} to {} of run {}", text.empty() ? "" : ", ", run.lowest, run.highest, number);
  }
  return text.empty() ? "no events" : text;
}

std::string EventSummary::describe_chamber(const Chamber& known) const {
  std::string text;
  for (const std::uint64_t id : chambers)
    text +=
        (text.empty() ? "" : " and ") + (id == known.id() ? known.describe() : fmt::format("{:016x}", id));
  return text.empty() ? known.describe() : text;
}

std::string EventSummary::describe_totals() const {
  return fmt::format("{} events, {}", events(), fmt::join(rows.describe(), ", "));
}

}  // namespace mdctrig
