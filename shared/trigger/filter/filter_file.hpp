#pragma once

#include <functional>
#include <string>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/filter/filter.hpp"

namespace mdctrig {

struct FrameVisitors {
  /// Optional. Called as each frame is read, in the file's order, with the number that it will have below.
  std::function<void(unsigned thread, const Frame& in)> on_reading = {};
  /// Optional. Called on all threads at once, each with its own number, for work that can be spread.
  std::function<void(unsigned thread, const Frame& in, const Frame& out)> in_parallel;
  /// Optional. Called for one frame at a time, in the file's order.
  std::function<void(const Frame& in, const Frame& out)> in_order;
};

/// Streams an event file through `rule`, a batch a thread. Throws as `refuse_unsuited` does.
FilterStatistics filter_file(const std::string& path, const Backend& backend, const Rule& rule,
                             unsigned threads, const FrameVisitors& visitors, const ReadOptions& reading = {},
                             Forward forward = Forward::both);

}  // namespace mdctrig
