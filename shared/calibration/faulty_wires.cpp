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

/// The hits of the median wire among those that have any, so that dead wires do not pull it down. 0 if those
/// are under a tenth, as noisy ones alone may be.
double level_of(std::span<const std::uint64_t> counts) {
  std::vector<std::uint64_t> live;
  std::ranges::copy_if(counts, std::back_inserter(live), [](std::uint64_t count) { return count != 0; });
  return 10 * live.size() < counts.size() ? 0 : median(live);
}

/// By layer: the hits of a healthy wire. A layer that is far from its superlayer is mostly dead or mostly
/// noisy, and is held against that. A superlayer that is nearly all off is held against the busier of its
/// neighbours.
std::vector<double> usual_hits(const Chamber& chamber, std::span<const double> levels) {
  std::vector<double> by_superlayer{0};  // Between two that the chamber lacks.
  for (const Superlayer& grid : chamber.superlayers())
    by_superlayer.push_back(median(levels.subspan(grid.first_layer, grid.rows)));
  by_superlayer.push_back(0);

  std::vector<double> usual;
  for (std::size_t layer = 0; layer < levels.size(); ++layer) {
    const double* const own = &by_superlayer[chamber.layers()[layer].superlayer + 1];
    const double around = *own > 0 ? *own : levels[layer] > 0 ? levels[layer] : std::max(own[-1], own[1]);
    const auto [lower, higher] = std::minmax(levels[layer], around);
    usual.push_back(lower < dead_factor * higher ? around : levels[layer]);
  }
  return usual;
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
  std::vector<double> levels;
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer)
    levels.push_back(level_of(hits_in(layer)));
  const std::vector<double> usual_by_layer = usual_hits(chamber, levels);

  FaultyWires found;
  for (int layer = 0; layer < std::ssize(levels); ++layer) {
    const double usual = usual_by_layer[layer];
    const auto counts = hits_in(layer);
    const bool starved = usual <= fewest_telling;
    if (starved) {
      found.starved_layers.push_back(layer);
      const double mean = std::reduce(counts.begin(), counts.end(), 0.0) / static_cast<double>(counts.size());
      const double level = usual > 2 ? usual : mean;  // With fewer, the wires without a hit are healthy too.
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
