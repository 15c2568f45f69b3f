#pragma once

#include "mdctrig/event/frame.hpp"
#include "mdctrig/filter/rule.hpp"
#include "mdctrig/filter/statistics.hpp"

namespace mdctrig {

/// Detects tdc or adc values whose unit or zero point differs from that of the network's training data.
class RangeCheck {
 public:
  /// Checks a sample of the frame's events, and counts the results in `statistics`. The frame must have the
  /// columns that the network reads.
  void sample(const Rule& rule, const Frame& frame, FilterStatistics& statistics);

 private:
  std::uint64_t events_seen_ = 0;
  std::vector<std::int32_t> in_time_;
};

}  // namespace mdctrig
