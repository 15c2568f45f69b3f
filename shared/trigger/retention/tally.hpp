// Ratios of counts, such as the share of hits that are kept, and their errors. The hits of one event share
// their fate far too often for a binomial error to be right. So counts are kept by draw: an event, or a group
// of events with the same recorded background. The error comes from how far the draws differ.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace mdctrig {

/// The two counts of a ratio, named for retention.
struct Count {
  double hits = 0;
  double kept = 0;

  double lost() const { return hits - kept; }
  /// 0 if there are no hits.
  double lost_fraction() const { return hits > 0 ? 1 - kept / hits : 0; }
  Count& operator+=(const Count& other) { return *this = {hits + other.hits, kept + other.kept}; }
};

/// Counts that are independent of each other.
using Draws = std::span<const Count>;

Count total_of(Draws draws);

/// How far each draw's loss is from its share of the total loss.
struct Scatter {
  explicit Scatter(Draws draws);

  Count total;
  double count = 0;     ///< Of the draws that have hits.
  double variance = 0;  ///< Of the total loss, in hits squared.
  double largest = 0;   ///< The most hits that a draw loses beyond its share.
};

/// A ratio and its standard error. Either is NaN where the sample cannot give it.
struct Figure {
  double value = std::numeric_limits<double>::quiet_NaN();
  double error = std::numeric_limits<double>::quiet_NaN();
};

/// The share of the hits that are kept. A single draw gives no error.
Figure share_kept(Draws draws);

/// Many counters, each summed over a fixed number of groups of draws, so that memory does not grow with the
/// sample.
class Tally {
 public:
  /// A prime, so that event numbers with a common stride still spread over the groups.
  static constexpr std::size_t groups = 251;

  explicit Tally(std::size_t counters) : counters_(counters), values_(groups * counters) {}

  /// Consecutive events each have a group of their own, until the groups run out.
  static std::uint64_t draw_of(std::int64_t run, std::uint64_t number) {
    return number + 97 * static_cast<std::uint64_t>(run);
  }
  /// The counters that a draw adds to.
  std::span<std::uint64_t> of_draw(std::uint64_t draw) {
    return std::span(values_).subspan(draw % groups * counters_, counters_);
  }
  Tally& operator+=(const Tally& other);

  std::uint64_t total(std::size_t counter) const;
  Figure ratio(std::size_t numerator, std::size_t denominator) const;

 private:
  std::size_t counters_;
  std::vector<std::uint64_t> values_;
};

}  // namespace mdctrig
