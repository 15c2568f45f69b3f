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

/// A layer's level: the median hit count of its wires that have hits, so that dead wires do not lower the
/// median. Returns 0 if fewer than a tenth of the wires have hits, because those may all be noisy.
double level_of(std::span<const std::uint64_t> counts) {
  std::vector<std::uint64_t> live;
  std::ranges::copy_if(counts, std::back_inserter(live), [](std::uint64_t count) { return count != 0; });
  return 10 * live.size() < counts.size() ? 0 : median(live);
}

/// The median level of each superlayer's layers. The list starts and ends with an extra 0, so that every
/// superlayer has two neighbours.
std::vector<double> superlayer_levels(const Chamber& chamber, std::span<const double> levels) {
  std::vector<double> by_superlayer{0};
  for (const Superlayer& grid : chamber.superlayers())
    by_superlayer.push_back(median(levels.subspan(grid.first_layer, grid.rows)));
  by_superlayer.push_back(0);
  return by_superlayer;
}

/// Corrects the level of a layer in which most wires are noisy, so that the median wire is noisy too. Returns
/// the level of the quiet wires if it is much nearer to the levels of the two neighbouring superlayers,
/// `beside`. Otherwise returns `level`.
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

/// The expected hit count of a healthy wire in each layer. Normally this is the layer's own level. A layer
/// far from its superlayer's level is mostly dead or mostly noisy, so it gets the superlayer's level instead.
/// If the superlayer has almost no live wires either, the layer gets the level of the busier neighbouring
/// superlayer.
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
  // Add 1, because the median of small counts is often 0.
  const poisson busiest((usual + 1) * healthy_spread);
  return count > noisy_factor * usual && cdf(complement(busiest, count - 1)) < chance;
}

bool is_dead(double count, double usual, double chance) {
  return count < dead_factor * usual && cdf(poisson(usual / healthy_spread), count) < chance;
}

/// Clears the suspect wires that do not stand out from the nearest sound wires. A hardware fault ends
/// abruptly, whereas an uneven particle flux, such as that of cosmic rays, varies smoothly in azimuth. A
/// cleared wire counts as sound when its neighbours are tested, so the test repeats until nothing changes.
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
      // Five wires give only a rough level, against which no dead wire could reach the full significance. So
      // the test for dead wires is looser here.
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
  // The lowest expected count at which a wire without any hit is significant.
  const double fewest_telling = -std::log(chance) * healthy_spread;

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
      // At 2 hits or fewer, many healthy wires have no hit, so the median of the live wires is too high.
      const double level = usual > 2 ? usual : mean;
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
