#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// The rows that some frames have in each table.
struct RowCounts : ByTable<std::uint64_t> {
  void add(const FrameHeader& header);
  /// Such as "12 hits", for each table after the events that the frames have or that `also` names.
  std::vector<std::string> describe(std::uint16_t also = 0) const;

  std::uint16_t content = 0;  ///< Of any of the frames.
};

/// What some frames hold.
struct EventSummary {
  struct Run {
    std::uint64_t events = 0;
    std::uint64_t lowest = UINT64_MAX;  ///< Of its event numbers.
    std::uint64_t highest = 0;
  };

  void add(const Frame& frame);
  std::uint64_t events() const { return rows[Table::events]; }
  /// For a message: "events 0 to 511 of run 7", for the first few runs.
  std::string describe_runs() const;
  /// `known` by its name, if the events are of it, and any other chamber by its id.
  std::string describe_chamber(const Chamber& known) const;
  /// "3 events, 12 hits, 2 segments".
  std::string describe_totals() const;

  std::uint64_t frames = 0;
  RowCounts rows;
  std::uint64_t signal_hits = 0;      ///< With a `track` above 0.
  std::uint64_t filtered_events = 0;  ///< Were decided on, and did not go on whole.
  std::map<std::int64_t, Run> runs;
  std::map<std::uint64_t, std::uint64_t> events_by_decision;  ///< Without those never decided on.
  std::map<std::uint32_t, std::uint64_t> events_by_flag;
  std::set<std::uint64_t> chambers;
  std::uint16_t content_of_all = UINT16_MAX;
};

}  // namespace mdctrig
