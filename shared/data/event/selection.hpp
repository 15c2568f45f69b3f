// Choosing events by run, number and flag.
#pragma once

#include <string_view>
#include <vector>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// A range of numbers that includes both `first` and `last`.
template <class T>
struct NumberRange {
  T first;
  T last;

  /// Reads "7" or "7-9". Throws an Error that quotes anything else.
  static NumberRange parse(std::string_view text);
};

/// An event is selected if it matches `runs`, `events` and `flags`. A criterion that is empty or 0 matches
/// every event.
struct Selection {
  std::vector<NumberRange<std::int64_t>> runs;
  std::vector<NumberRange<std::uint64_t>> events;
  std::uint32_t flags = 0;  ///< An event must have at least one of these bits.

  bool takes_all() const { return runs.empty() && events.empty() && flags == 0; }
  /// The indices of the selected events in a frame.
  std::vector<std::size_t> find(const Frame& frame) const;
};

/// The bits of "unjudged", "passthrough", or a number such as "0x100". Throws an Error for anything else.
std::uint32_t parse_flag(std::string_view text);
/// The name of one flag bit, in the form that `parse_flag` reads.
std::string flag_name(std::uint32_t bit);

/// Copies rows of `frame` into those of the draft's columns that `frame` has. `rows` has a range for each
/// event of the draft in each of its tables.
void copy_rows(const Frame& frame, const ByTable<std::vector<RowRange>>& rows, FrameDraft& copy);

/// Appends to `out` a new frame with the given events of `frame` and their rows in every table. `events` must
/// not be empty. Of the optional hit columns, only those in the content bits `columns` are copied.
void copy_events(const Frame& frame, std::span<const std::size_t> events, std::uint16_t columns, Bytes& out);

}  // namespace mdctrig
