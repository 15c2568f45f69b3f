#pragma once

#include "mdctrig/chain/host_device.hpp"
#include "mdctrig/chamber/wire.hpp"

namespace mdctrig {

/// Finds where a superlayer's merged segments start, when shown its columns with kept hits in rising order.
class RunCutter {
 public:
  /// A run of columns bridges this many empty ones.
  static constexpr int widest_gap = 1;

  MDCTRIG_HOST_DEVICE bool starts_segment(int column) {
    const bool starts_run = column - last_ > widest_gap + 1;
    const bool starts = starts_run | (column - start_ >= window_columns);
    runs_ += starts_run ? 1 : 0;
    start_ = starts ? column : start_;
    last_ = column;
    return starts;
  }

  /// Makes ready for a second lap of a ring of `columns`, whose first with kept hits is `first`. True if that
  /// lap differs from the one before, because a run crosses the place where the ring closes.
  MDCTRIG_HOST_DEVICE bool wrap_around(int first, int columns) {
    // One run that closes on itself has no start, and is cut from its lowest column on.
    const bool crosses = runs_ > 1 && first + columns - last_ <= widest_gap + 1;
    last_ = crosses ? last_ - columns : long_before;
    start_ -= columns;
    return crosses;
  }

 private:
  static constexpr int long_before = -max_wires;
  int last_ = long_before;
  int start_ = long_before;
  int runs_ = 0;
};

}  // namespace mdctrig
