#include "mdctrig/filter/range_check.hpp"

#include <algorithm>

namespace mdctrig {
namespace {

/// One event in this many is checked. So that a small file is sampled too, the first `stride` events are all
/// checked.
constexpr std::uint64_t stride = 64;
constexpr std::size_t fewest_hits = 16;

/// Whether an event's values look unlike the training data. Call the middle three quarters of the training
/// values the core. The values are far if most lie below the core, if most lie above it, if most lie outside
/// the training range, or if their spread is under a sixteenth of the core's width.
bool is_far(const network::Measurement& trained, std::span<const std::int32_t> values) {
  const std::int64_t low = trained.edges[1];
  const std::int64_t high = trained.edges[trained.edges.size() - 2];
  const auto most = [&](auto test) { return 2 * std::ranges::count_if(values, test) > std::ssize(values); };
  const auto [least, greatest] = std::ranges::minmax(values);
  return most([&](int value) { return value < low; }) || most([&](int value) { return value > high; }) ||
         most([&](int value) { return value < trained.low || value > trained.high; }) ||
         16 * (std::int64_t{greatest} - least) < high - low;
}

}  // namespace

void RangeCheck::sample(const Rule& rule, const Frame& frame, FilterStatistics& statistics) {
  if (rule.library().columns() == 0) return;
  const Network& network = *rule.library().network();
  const Conditions& conditions = rule.conditions();
  for (std::size_t event = 0; event < frame.header.events; ++event) {
    const std::uint64_t seen = events_seen_++;
    const std::size_t hits = frame.wires_of(event).size();
    if ((seen >= stride && seen % stride != 0) || hits < fewest_hits) continue;
    const auto far = [&](const auto& trained, auto column) {
      const std::size_t first = frame.hit_begin[event];
      if (!trained || !is_far(*trained, column.subspan(first, hits))) return false;
      // A wide readout window is fine if the hits within the time window look like the training data.
      in_time_.clear();
      for (std::size_t hit = first; hit < first + hits && frame.has(content::tdc); ++hit)
        if (conditions.in_time(frame.tdc[hit])) in_time_.push_back(column[hit]);
      return in_time_.size() < fewest_hits || is_far(*trained, in_time_);
    };
    statistics.range_checked += 1;
    statistics.out_of_range += far(network.tdc, frame.tdc) || far(network.adc, frame.adc) ? 1 : 0;
  }
}

}  // namespace mdctrig
