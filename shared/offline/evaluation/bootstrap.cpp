#include "mdctrig/evaluation/bootstrap.hpp"

#include <algorithm>
#include <boost/random/mersenne_twister.hpp>
#include <cmath>

namespace mdctrig {
namespace {

constexpr int resample_count = 200;

void add(std::span<std::uint64_t> sum, std::span<const std::uint64_t> values) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += values[i];
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  add(values_, other.values_);
  return *this;
}

Bootstrap::Bootstrap(const Tally& tally) : totals_(tally.of_group(0).size()), spread_(totals_.size()) {
  std::vector<std::span<const std::uint64_t>> groups;
  for (std::size_t i = 0; i < Tally::groups; ++i) {
    const auto group = tally.of_group(i);
    if (std::ranges::any_of(group, [](std::uint64_t value) { return value != 0; })) groups.push_back(group);
    add(totals_, group);
    for (std::size_t counter = 0; counter < group.size(); ++counter)
      spread_[counter] += group[counter] != 0 ? 1 : 0;
  }

  boost::random::mt19937_64 engine;  // Always the same draws: a report can be made again to the last digit.
  resamples_.assign(resample_count, std::vector<std::uint64_t>(totals_.size()));
  for (std::vector<std::uint64_t>& resample : resamples_) {
    for (std::size_t i = 0; i < groups.size(); ++i) add(resample, groups[engine() % groups.size()]);
  }
}

Figure Bootstrap::ratio(std::size_t numerator, std::size_t denominator) const {
  const auto ratio_in = [&](const std::vector<std::uint64_t>& counts) {
    return static_cast<double>(counts[numerator]) / static_cast<double>(counts[denominator]);
  };
  if (totals_[denominator] == 0) return {};
  Figure figure{ratio_in(totals_)};
  if (spread_[denominator] < 2) return figure;  // One event says nothing of how events differ.
  double squares = 0;
  int count = 0;
  for (const std::vector<std::uint64_t>& resample : resamples_) {
    if (resample[denominator] == 0) continue;
    squares += std::pow(ratio_in(resample) - figure.value, 2);
    ++count;
  }
  if (count > 0) figure.error = std::sqrt(squares / count);
  return figure;
}

}  // namespace mdctrig
