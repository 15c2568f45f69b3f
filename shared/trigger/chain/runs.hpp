// Cuts a superlayer's runs of columns with kept hits into merged segments. A run ends at two empty columns.
//
// The callback `eight_from(column)` returns a bit for that column and each of the next seven, wrapping around
// the superlayer. A bit is set if its column has a kept hit.
#pragma once

#include "mdctrig/chain/host_device.hpp"
#include "mdctrig/chamber/wire.hpp"

namespace mdctrig {

/// Bit i is set if columns i and i + 1 are both empty.
MDCTRIG_HOST_DEVICE unsigned run_ends(unsigned occupied) { return ~(occupied | occupied >> 1); }

/// Calls `emit(first column, width)` for each segment of the run that starts at `column`.
template <class EightFrom, class Emit>
MDCTRIG_HOST_DEVICE void cut_run(int column, int columns, EightFrom eight_from, Emit emit) {
  const auto wrapped = [columns](int at) { return at < columns ? at : at - columns; };
  for (int left = columns;;) {
    const unsigned occupied = eight_from(column) | eight_from(wrapped(column + window_columns))
                                                       << window_columns;
    const int length = lowest_bit(run_ends(occupied));
    const int room = left < window_columns ? left : window_columns;
    emit(column, length < room ? length : room);
    const int step = window_columns + (~occupied >> window_columns & 1);
    if (length <= window_columns || left <= step) [[likely]]
      return;
    left -= step;
    column = wrapped(column + step);
  }
}

/// Handles a run that goes all around the superlayer, and so has no start. If there is such a run, cuts it
/// from its lowest column on.
template <class EightFrom, class Emit>
MDCTRIG_HOST_DEVICE void cut_closed_run(int columns, EightFrom eight_from, Emit emit) {
  constexpr int pairs = window_columns - 1;  // Eight columns hold seven pairs of neighbours.
  for (int column = 0; column < columns; column += pairs)
    if ((run_ends(eight_from(column)) & ((1 << pairs) - 1)) != 0) [[likely]]
      return;
  cut_run(lowest_bit(eight_from(0)), columns, eight_from, emit);
}

}  // namespace mdctrig
