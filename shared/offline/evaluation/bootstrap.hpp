// Ratios of counts, with uncertainties from resampling whole events. Hits of one event share their fate far
// too often for a binomial error to be right.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace mdctrig {

/// A ratio and its standard error. Either is NaN where the sample cannot give it.
struct Figure {
  double value = std::numeric_limits<double>::quiet_NaN();
  double error = std::numeric_limits<double>::quiet_NaN();
};

/// Counters, summed over each of a fixed number of groups of whole events, so that memory does not grow with
/// the sample.
class Tally {
 public:
  /// A prime, so that event numbers with a common stride still spread.
  static constexpr std::size_t groups = 251;

  explicit Tally(std::size_t counters) : counters_(counters), values_(groups * counters) {}

  /// Consecutive events each have a group of their own, until the groups run out.
  static std::uint64_t draw_of(std::int64_t run, std::uint64_t number) {
    return number + 97 * static_cast<std::uint64_t>(run);
  }
  /// Events that are not independent are counted under one `draw`.
  std::span<std::uint64_t> of_draw(std::uint64_t draw) {
    return std::span(values_).subspan(draw % groups * counters_, counters_);
  }
  std::span<const std::uint64_t> of_group(std::size_t group) const {
    return std::span(values_).subspan(group * counters_, counters_);
  }
  Tally& operator+=(const Tally& other);

 private:
  std::size_t counters_;
  std::vector<std::uint64_t> values_;
};

class Bootstrap {
 public:
  explicit Bootstrap(const Tally& tally);

  std::uint64_t total(std::size_t counter) const { return totals_[counter]; }
  Figure ratio(std::size_t numerator, std::size_t denominator) const;

 private:
  std::vector<std::uint64_t> totals_;
  std::vector<int> spread_;  ///< By counter: the groups in which it is not 0.
  std::vector<std::vector<std::uint64_t>> resamples_;
};

}  // namespace mdctrig
