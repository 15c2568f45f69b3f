#pragma once

#include "mdctrig/event/frame.hpp"
#include "mdctrig/filter/rule.hpp"
#include "mdctrig/filter/statistics.hpp"

namespace mdctrig {

/// Notices tdc or adc in another unit, or from another zero, than a network was trained on.
class RangeCheck {
 public:
  /// Counts a sample of the frame's events, which has the columns that the network reads.
  void sample(const Rule& rule, const Frame& frame, FilterStatistics& statistics);

 private:
  std::uint64_t events_seen_ = 0;
  std::vector<std::int32_t> in_time_;
};

}  // namespace mdctrig
