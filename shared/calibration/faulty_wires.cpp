#include "mdctrig/calibration/faulty_wires.hpp"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <cmath>
#include <numeric>

namespace mdctrig {
namespace {

/// Background is not even in azimuth, so healthy wires differ from their layer's median by up to this factor.
constexpr double healthy_spread = 1.5;

template <class Range>
double median(const Range& range) {
  std::vector<double> values(range.begin(), range.end());
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

}  // namespace

FaultyWires find_faulty_wires(const Chamber& chamber, std::span<const std::uint64_t> hits,
                              double significance) {
  using boost::math::complement;
  using boost::math::poisson;
  const double chance = cdf(complement(boost::math::normal(), significance));
  const double fewest_telling = -std::log(chance) * healthy_spread;  // For no hit at all to be significant.

  const auto hits_in = [&](int layer) {
    return hits.subspan(make_wire(layer, 0), chamber.layers()[layer].wires);
  };
  std::vector<double> medians;
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer)
    medians.push_back(median(hits_in(layer)));

  FaultyWires found;
  for (int layer = 0; layer < std::ssize(medians); ++layer) {
    // A layer that is mostly dead is held against its superlayer.
    const Superlayer& grid = chamber.superlayers()[chamber.layers()[layer].superlayer];
    const double around = median(std::span(medians).subspan(grid.first_layer, grid.rows));
    const double usual = medians[layer] < dead_factor * around ? around : medians[layer];
    const auto counts = hits_in(layer);
    const bool starved = usual <= fewest_telling;
    if (starved) {
      found.starved_layers.push_back(layer);
      const double mean = std::reduce(counts.begin(), counts.end(), 0.0) / static_cast<double>(counts.size());
      const double level = usual > 0 ? usual : mean;
      if (level > 0) found.shortfall = std::max(found.shortfall, (fewest_telling + 1) / level);
    }

    const poisson busiest((usual + 1) * healthy_spread);  // One more, as a median of few hits is often 0.
    for (int number = 0; number < std::ssize(counts); ++number) {
      const auto count = static_cast<double>(counts[number]);
      if (count > noisy_factor * usual && cdf(complement(busiest, count - 1)) < chance)
        found.noisy.push_back(make_wire(layer, number));
      if (!starved && count < dead_factor * usual && cdf(poisson(usual / healthy_spread), count) < chance)
        found.dead.push_back(make_wire(layer, number));
    }
  }
  return found;
}

}  // namespace mdctrig
