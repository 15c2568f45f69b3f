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

void RangeCheck::sample(const Network& network, const Frame& frame, FilterStatistics& statistics) {
  if (!network.tdc && !network.adc) return;
  for (std::size_t event = 0; event < frame.header.events; ++event) {
    const std::uint64_t seen = events_seen_++;
    const std::size_t hits = frame.wires_of(event).size();
    if ((seen >= stride && seen % stride != 0) || hits < fewest_hits) continue;
    const auto far = [&](const auto& trained, auto column) {
      return trained && is_far(*trained, column.subspan(frame.hit_begin[event], hits));
    };
    statistics.range_checked += 1;
    statistics.out_of_range += far(network.tdc, frame.tdc) || far(network.adc, frame.adc) ? 1 : 0;
  }
}

}  // namespace mdctrig
