#pragma once

#include <functional>

namespace mdctrig {

/// The cores that this process may run on.
unsigned available_cores();

/// Streams jobs through `threads` threads, in constant memory and with results in order. Each thread repeats
/// the three steps on a job of its own, which the caller keeps under the thread's number. The first exception
/// stops them all and is thrown again here.
struct OrderedSteps {
  std::function<bool(unsigned thread)> fetch;    ///< One thread at a time. False when no job is left.
  std::function<void(unsigned thread)> work;     ///< All threads at once.
  std::function<void(unsigned thread)> deliver;  ///< One thread at a time, in the order of fetching.
};
void run_in_order(unsigned threads, const OrderedSteps& steps);

}  // namespace mdctrig
