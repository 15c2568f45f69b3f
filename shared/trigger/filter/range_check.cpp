#include "mdctrig/filter/range_check.hpp"

#include <algorithm>

namespace mdctrig {
namespace {

/// The first events are all checked, so that a small file has a sample too. After them, one in this many is.
constexpr std::uint64_t stride = 64;
constexpr std::size_t fewest_hits = 16;

/// Whether most of an event's values lie to one side of the middle three quarters of the trained ones, or
/// outside their range, or whether all lie within a sixteenth of that middle's width.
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
      // A wide readout is no fault if the time window leaves the network what it was trained on.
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
