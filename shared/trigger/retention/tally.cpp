#include "mdctrig/retention/tally.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace mdctrig {

Count total_of(Draws draws) {
  Count total;
  for (const Count& draw : draws) total += draw;
  return total;
}

Scatter::Scatter(Draws draws) : total(total_of(draws)) {
  for (const Count& draw : draws) {
    const double excess = draw.lost() - draw.hits * total.lost_fraction();
    variance += excess * excess;
    largest = std::max(largest, excess);
    count += draw.hits > 0 ? 1 : 0;
  }
  if (count > 1) variance *= count / (count - 1);
}

Figure share_kept(Draws draws) {
  const Scatter scatter(draws);
  Figure figure;
  if (scatter.count > 0) figure.value = scatter.total.kept / scatter.total.hits;
  if (scatter.count > 1) figure.error = std::sqrt(scatter.variance) / scatter.total.hits;
  return figure;
}

Tally& Tally::operator+=(const Tally& other) {
  std::ranges::transform(values_, other.values_, values_.begin(), std::plus());
  return *this;
}

std::uint64_t Tally::total(std::size_t counter) const {
  std::uint64_t sum = 0;
  for (std::size_t group = 0; group < groups; ++group) sum += values_[group * counters_ + counter];
  return sum;
}

Figure Tally::ratio(std::size_t numerator, std::size_t denominator) const {
  std::array<Count, groups> draws;
  for (std::size_t group = 0; group < groups; ++group)
    draws[group] = {static_cast<double>(values_[group * counters_ + denominator]),
                    static_cast<double>(values_[group * counters_ + numerator])};
  return share_kept(draws);
}

}  // namespace mdctrig
