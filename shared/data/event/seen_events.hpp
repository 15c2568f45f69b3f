// Recognises an event that comes a second time, as after a repeated delivery or `send --repeat`.
#pragma once

#include <boost/container_hash/hash.hpp>
#include <tuple>
#include <unordered_set>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// A hash of an event's hits with all their columns, in whatever order they come. Where the hits were left
/// out, it covers the segments.
std::uint64_t fingerprint(const Frame& frame, std::size_t event);

/// It takes about 50 bytes an event.
class SeenEvents {
 public:
  /// False if an event of this run and number, with the same flags and fingerprint, has been added before.
  bool add(const Frame& frame, std::size_t event) {
    return events_
        .emplace(frame.header.run, frame.numbers[event], fingerprint(frame, event) + frame.flags[event])
        .second;
  }
  /// As `add`, but an event that is too large to recur by chance is also a repeat under another run and
  /// number.
  bool add_under_any_name(const Frame& frame, std::size_t event) {
    if (frame.wires_of(event).size() < distinctive_hits) return add(frame, event);
    return events_.emplace(0, 0, fingerprint(frame, event)).second;
  }

  /// An event with fewer hits can recur by chance.
  static constexpr std::size_t distinctive_hits = 16;

 private:
  using Key = std::tuple<std::int64_t, std::uint64_t, std::uint64_t>;
  std::unordered_set<Key, boost::hash<Key>> events_;
};

}  // namespace mdctrig
