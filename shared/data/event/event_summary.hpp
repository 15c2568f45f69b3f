#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// The number of rows in each table, summed over frames.
struct RowCounts : ByTable<std::uint64_t> {
  void add(const FrameHeader& header);
  /// A text such as "12 hits" for each table other than the events. A table is listed if the frames have it,
  /// or if the content bits `also` name it.
  std::vector<std::string> describe(std::uint16_t also = 0) const;

  std::uint16_t content = 0;  ///< The content bits that at least one frame has.
};

/// Counts of what a sequence of frames holds, for `info` and for the commands' summaries.
struct EventSummary {
  struct Run {
    std::uint64_t events = 0;
    std::uint64_t lowest = UINT64_MAX;  ///< The run's lowest event number.
    std::uint64_t highest = 0;
  };

  void add(const Frame& frame);
  std::uint64_t events() const { return rows[Table::events]; }
  /// For a message: "events 0 to 511 of run 7", for the first few runs.
  std::string describe_runs() const;
  /// Describes the events' chambers: the chamber `known` by its name, and any other chamber by its id.
  std::string describe_chamber(const Chamber& known) const;
  /// "3 events, 12 hits, 2 segments".
  std::string describe_totals() const;

  std::uint64_t frames = 0;
  RowCounts rows;
  std::uint64_t signal_hits = 0;      ///< Hits with a `track` above 0.
  std::uint64_t filtered_events = 0;  ///< Events that the trigger filtered, and did not forward whole.
  std::map<std::int64_t, Run> runs;
  std::map<std::uint64_t, std::uint64_t> events_by_decision;  ///< Raw events are not counted.
  std::map<std::uint32_t, std::uint64_t> events_by_flag;
  std::set<std::uint64_t> chambers;
  std::uint16_t content_of_all = UINT16_MAX;
};

}  // namespace mdctrig
