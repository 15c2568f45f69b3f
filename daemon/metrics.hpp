// The daemon's counters. Only the loop's thread writes them, with plain stores, and a scrape only reads them.
// We use prometheus-cpp only for formatting, because its own histograms take a lock that a scrape holds.
#pragma once

#include <algorithm>
#include <array>
#include <map>

#include "mdctrig/chamber/wire.hpp"
#include "mdctrig/link/options.hpp"
#include "mdctrig/link/statistics.hpp"

namespace mdctrig::daemon {

using link::Counter;

inline double seconds(link::Duration duration) { return std::chrono::duration<double>(duration).count(); }

template <const auto& Bounds>
struct Histogram {
  static constexpr auto& bounds = Bounds;

  void observe(double value, std::uint64_t weight = 1) {
    buckets[std::ranges::lower_bound(bounds, value) - bounds.begin()].add(weight);
    sum.store(sum.load(std::memory_order_relaxed) + value * weight, std::memory_order_relaxed);
  }
  void observe(link::Duration time, std::uint64_t weight = 1) {
    observe(seconds(std::max(time, {})), weight);
  }

  std::array<Counter, Bounds.size() + 1> buckets;
  std::atomic<double> sum = 0;
};

/// In seconds. The buckets are finest around the default batch deadline, where most latencies fall.
inline constexpr std::array latency_bounds{.00025, .0005,  .001, .0015, .002, .0025, .003,  .00325,
                                           .0035,  .00375, .004, .0045, .005, .006,  .0075, .01,
                                           .015,   .025,   .05,  .1,    .25,  1.,    5.};
/// An event is late if it takes this much longer than the batch deadline. Late events have their own counter,
/// because the deadline is a setting and the histogram's buckets are fixed.
inline constexpr link::Duration lateness = std::chrono::milliseconds(5);
inline constexpr std::array stage_bounds{.00001, .000025, .00005, .0001, .00025, .0005, .001, .002,
                                         .003,   .004,    .006,   .01,   .025,   .1,    1.};
inline constexpr std::array fill_bounds{1. / 256, 1. / 64, 1. / 16, .125, .25, .5, .75, .9, 1.};

enum TimedStage { fill, queue, check, pack, match, track, unpack, deliver };
inline constexpr std::array stage_names{"fill",  "queue", "check",  "pack",
                                        "match", "track", "unpack", "deliver"};

struct LineCounters {
  Counter held;
  Counter accepted;
};

struct Metrics {
  Counter events;
  Counter hits;
  Counter kept_hits;
  Counter segments;
  Counter tracks;
  Counter timed_tracks;
  Counter past_limit;      ///< Events past a limit of the tracker.
  Counter unknown_wire;    ///< Events left unjudged because the chamber lacks a wire.
  Counter missing_column;  ///< Events left unjudged because they lack a column.
  Counter untimed;
  Counter range_checked;
  Counter out_of_range;
  Counter passthrough;
  Counter rejected;
  /// By name, so that a line's counts go on across reloads. A scrape does not read the map, but is given
  /// pointers to the entries of the menu in use.
  std::map<std::string, LineCounters> lines;
  Counter filter_cpu_ns;
  Counter sampled_events;
  std::array<Counter, max_layers> sampled_hits;  ///< By layer.

  std::array<Counter, 3> batches;  ///< By ClosedBy.
  Histogram<fill_bounds> batch_fill;
  std::array<Histogram<stage_bounds>, stage_names.size()> stages;
  Histogram<latency_bounds> latency;
  Counter late_events;
  Histogram<latency_bounds> end_to_end_latency;

  Counter pending_events;
  Counter budget_events;
  Counter backpressure_ns;

  Counter good_reloads;
  Counter failed_reloads;
};

}  // namespace mdctrig::daemon
