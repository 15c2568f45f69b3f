#include "mdctrig/calibration/faulty_wires.hpp"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

namespace mdctrig {
namespace {

using boost::math::complement;
using boost::math::poisson;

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

/// By superlayer, between two of 0 that the chamber lacks.
std::vector<double> superlayer_levels(const Chamber& chamber, std::span<const double> levels) {
  std::vector<double> by_superlayer{0};
  for (const Superlayer& grid : chamber.superlayers())
    by_superlayer.push_back(median(levels.subspan(grid.first_layer, grid.rows)));
  by_superlayer.push_back(0);
  return by_superlayer;
}

/// Where most wires are noisy, the median is one of them. The quiet wires then give the level, if theirs is
/// much nearer to that of the superlayers `beside` them.
double level_below_noise(std::span<const std::uint64_t> counts, double level,
                         std::pair<double, double> beside) {
  const auto [lower, higher] = std::minmax(beside.first, beside.second);
  const double expected = lower > 0 ? lower : higher;
  auto quiet = std::ranges::to<std::vector>(counts);
  for (std::uint64_t& count : quiet) count = noisy_factor * static_cast<double>(count) < level ? count : 0;
  const double quiet_level = level_of(quiet);
  if (expected == 0 || quiet_level == 0) return level;
  const double distance = std::max(quiet_level / expected, expected / quiet_level);
  return level / expected > noisy_factor * distance ? quiet_level : level;
}

/// By layer: the hits of a healthy wire. A layer that is far from its superlayer is mostly dead or mostly
/// noisy, and is held against that. A superlayer that is nearly all off is held against the busier of its
/// neighbours.
std::vector<double> usual_hits(const Chamber& chamber, std::span<const double> levels) {
  const std::vector<double> by_superlayer = superlayer_levels(chamber, levels);
  std::vector<double> usual;
  for (std::size_t layer = 0; layer < levels.size(); ++layer) {
    const double* const own = &by_superlayer[chamber.layers()[layer].superlayer + 1];
    const double around = *own > 0 ? *own : levels[layer] > 0 ? levels[layer] : std::max(own[-1], own[1]);
    const auto [lower, higher] = std::minmax(levels[layer], around);
    usual.push_back(lower < dead_factor * higher ? around : levels[layer]);
  }
  return usual;
}

enum class Verdict { sound, noisy, dead };

double chance_beyond(double significance) { return cdf(complement(boost::math::normal(), significance)); }

bool is_noisy(double count, double usual, double chance) {
  const poisson busiest((usual + 1) * healthy_spread);  // One more, as a median of few hits is often 0.
  return count > noisy_factor * usual && cdf(complement(busiest, count - 1)) < chance;
}

bool is_dead(double count, double usual, double chance) {
  return count < dead_factor * usual && cdf(poisson(usual / healthy_spread), count) < chance;
}

/// A fault ends abruptly, while the particles' own unevenness, as of cosmic rays, is smooth in azimuth. So a
/// wire that does not stand out from the nearest sound ones is sound too, and its neighbours are held against
/// it next.
void acquit_smooth_slopes(std::span<const std::uint64_t> counts, std::span<Verdict> verdicts, double chance) {
  constexpr std::size_t witnesses = 5;
  const std::ptrdiff_t wires = std::ssize(counts);
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::ptrdiff_t wire = 0; wire < wires; ++wire) {
      if (verdicts[wire] == Verdict::sound) continue;
      std::vector<std::uint64_t> nearest;
      for (std::ptrdiff_t step = 1; step <= wires / 2 && nearest.size() < witnesses; ++step)
        for (const std::ptrdiff_t other : {(wire + step) % wires, (wire + wires - step) % wires})
          if (verdicts[other] == Verdict::sound) nearest.push_back(counts[other]);
      if (nearest.size() < witnesses) continue;
      const auto count = static_cast<double>(counts[wire]);
      // So few wires give a rough level, against which no dead wire could reach the full significance.
      if (verdicts[wire] == Verdict::noisy ? is_noisy(count, median(nearest), chance)
                                           : is_dead(count, median(nearest), std::sqrt(chance)))
        continue;
      verdicts[wire] = Verdict::sound;
      changed = true;
    }
  }
}

}  // namespace

FaultyWires find_faulty_wires(const Chamber& chamber, std::span<const std::uint64_t> hits,
                              double significance) {
  const double chance = chance_beyond(significance);
  const double fewest_telling = -std::log(chance) * healthy_spread;  // For no hit at all to be significant.

  const auto hits_in = [&](int layer) {
    return hits.subspan(make_wire(layer, 0), chamber.layers()[layer].wires);
  };
  std::vector<double> levels;
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer)
    levels.push_back(level_of(hits_in(layer)));
  const std::vector<double> by_superlayer = superlayer_levels(chamber, levels);
  for (int layer = 0; layer < std::ssize(levels); ++layer) {
    const int own = chamber.layers()[layer].superlayer + 1;
    levels[layer] =
        level_below_noise(hits_in(layer), levels[layer], {by_superlayer[own - 1], by_superlayer[own + 1]});
  }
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

    std::vector<Verdict> verdicts;
    for (const double count : counts)
      verdicts.push_back(is_noisy(count, usual, chance)              ? Verdict::noisy
                         : !starved && is_dead(count, usual, chance) ? Verdict::dead
                                                                     : Verdict::sound);
    acquit_smooth_slopes(counts, verdicts, chance);
    for (int number = 0; number < std::ssize(counts); ++number) {
      const Wire wire = make_wire(layer, number);
      const auto count = static_cast<double>(counts[number]);
      if (verdicts[number] != Verdict::sound)
        (verdicts[number] == Verdict::noisy ? found.noisy : found.dead).push_back(wire);
      else if (!starved && count >= dead_factor * usual && count <= noisy_factor * usual)
        found.healthy.push_back(wire);
    }
  }
  return found;
}

}  // namespace mdctrig
