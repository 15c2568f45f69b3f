// Recognises an event that comes a second time, as after a repeated delivery or `send --repeat`.
#pragma once

#include <boost/container_hash/hash.hpp>
#include <tuple>
#include <unordered_set>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// A hash of an event's hits with all their columns, which does not depend on the order of the hits. If the
/// frame has segments in place of hits, the hash covers the segments.
std::uint64_t fingerprint(const Frame& frame, std::size_t event);

/// The events seen so far. Each takes about 50 bytes.
class SeenEvents {
 public:
  /// False if an event of this run and number, with the same flags and fingerprint, has been added before.
  bool add(const Frame& frame, std::size_t event) {
    return events_
        .emplace(frame.header.run, frame.numbers[event], fingerprint(frame, event) + frame.flags[event])
        .second;
  }
  /// As `add`, but an event with at least `distinctive_hits` hits is recognised by its fingerprint alone,
  /// even under another run and number.
  bool add_under_any_name(const Frame& frame, std::size_t event) {
    if (frame.wires_of(event).size() < distinctive_hits) return add(frame, event);
    return events_.emplace(0, 0, fingerprint(frame, event)).second;
  }

  /// Two different events with fewer hits than this can be identical by chance.
  static constexpr std::size_t distinctive_hits = 16;

 private:
  using Key = std::tuple<std::int64_t, std::uint64_t, std::uint64_t>;
  std::unordered_set<Key, boost::hash<Key>> events_;
};

}  // namespace mdctrig
