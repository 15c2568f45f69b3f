#pragma once

#include <functional>
#include <string>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/filter/filter.hpp"

namespace mdctrig {

struct FrameVisitors {
  /// Optional. Called as each frame is read, in the file's order. `thread` is the number that `in_parallel`
  /// will get for the same frame.
  std::function<void(unsigned thread, const Frame& in)> on_reading = {};
  /// Optional. Called from several threads at once, for work that can run in parallel. Concurrent calls have
  /// different `thread` numbers.
  std::function<void(unsigned thread, const Frame& in, const Frame& out)> in_parallel;
  /// Optional. Called for one frame at a time, in the file's order.
  std::function<void(const Frame& in, const Frame& out)> in_order;
};

/// Streams an event file through `rule`, with one batch for each thread. Throws if `refuse_unsuited` finds
/// that the events do not suit the rule.
FilterStatistics filter_file(const std::string& path, const Backend& backend, const Rule& rule,
                             unsigned threads, const FrameVisitors& visitors, const ReadOptions& reading = {},
                             Forward forward = Forward::both);

}  // namespace mdctrig
