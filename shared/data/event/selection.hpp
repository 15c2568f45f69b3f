// Choosing events by run, number and flag.
#pragma once

#include <string_view>
#include <vector>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// Both ends are inside it.
template <class T>
struct NumberRange {
  T first;
  T last;

  /// Reads "7" or "7-9". Throws an Error that quotes anything else.
  static NumberRange parse(std::string_view text);
};

/// An event is selected if it meets each part that is not empty.
struct Selection {
  std::vector<NumberRange<std::int64_t>> runs;
  std::vector<NumberRange<std::uint64_t>> events;
  std::uint32_t flags = 0;  ///< Any of these.

  bool takes_all() const { return runs.empty() && events.empty() && flags == 0; }
  /// The places of the selected events in a frame.
  std::vector<std::size_t> find(const Frame& frame) const;
};

/// The bits of "unjudged", "passthrough", or a number such as "0x100". Throws an Error for anything else.
std::uint32_t parse_flag(std::string_view text);
/// The reverse, for one bit.
std::string flag_name(std::uint32_t bit);

/// Appends a frame with these events of `frame`, at least one, and their rows in every table. Of the
/// optional hit columns, it has only those in `columns`.
void copy_events(const Frame& frame, std::span<const std::size_t> events, std::uint16_t columns, Bytes& out);

}  // namespace mdctrig
