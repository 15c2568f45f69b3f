#include "mdctrig/calibration/time_window.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace mdctrig {
namespace {

/// The bins from `begin` up to `end`.
struct Bins {
  std::ptrdiff_t begin = 0;
  std::ptrdiff_t end = 0;

  std::ptrdiff_t size() const { return end - begin; }
};

double mean_of(std::span<const double> counts, Bins bins) {
  return std::reduce(counts.begin() + bins.begin, counts.begin() + bins.end) /
         static_cast<double>(bins.size());
}

/// The run of bins that stands out most above `level` (Kadane's algorithm).
Bins peak_above(std::span<const double> counts, double level) {
  Bins best;
  double best_sum = 0;
  double sum = 0;
  for (Bins run; run.end < std::ssize(counts);) {
    sum += counts[run.end++] - level;
    if (sum <= 0) {
      run.begin = run.end;
      sum = 0;
    } else if (sum > best_sum) {
      best = run;
      best_sum = sum;
    }
  }
  return best;
}

std::int32_t clamped(std::int64_t time) {
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(time, INT32_MIN, INT32_MAX));
}

/// Hits come in clusters, so the variance of a hit count is this many times the Poisson variance.
constexpr double clustering = 5;

}  // namespace

TimeSpectrum::TimeSpectrum(std::vector<std::int32_t> times) {
  if (times.empty()) return;
  const auto at_rank = [&](std::ptrdiff_t rank) -> std::int64_t {
    std::ranges::nth_element(times, times.begin() + rank);
    return times[rank];
  };
  const std::ptrdiff_t outliers = std::ssize(times) / 1000;
  start = at_rank(outliers);
  const std::int64_t last = at_rank(std::ssize(times) - 1 - outliers);

  // A TDC's values may all be multiples of some step. Each bin must then span the same number of steps.
  std::int64_t step = 0;
  for (std::size_t i = 0; i < times.size() && step != 1; ++i) {
    if (times[i] >= start && times[i] <= last) step = std::gcd(step, times[i] - start);
  }
  step = std::max<std::int64_t>(step, 1);
  width = step * ((last - start) / step / 200 + 1);
  counts.resize((last - start) / width + 1);
  for (const std::int32_t time : times) {
    if (time >= start && time <= last) ++counts[(time - start) / width];
  }
}

std::optional<TimeWindow> find_time_window(const TimeSpectrum& spectrum) {
  const std::vector<double>& counts = spectrum.counts;
  if (counts.empty()) return std::nullopt;
  std::vector<double> sorted = counts;
  std::ranges::sort(sorted);
  const Bins core = peak_above(counts, (sorted[sorted.size() / 2] + sorted[sorted.size() * 19 / 20]) / 2);

  // The background is measured in a sideband on each side of the core. A sideband starts half the core's
  // width away from the core, and is a quarter of that width wide.
  const std::ptrdiff_t near = core.size() / 2;
  const std::ptrdiff_t far = near + std::max<std::ptrdiff_t>(core.size() / 4, 2);
  if (core.size() == 0 || core.begin < far || core.end + far > std::ssize(counts)) return std::nullopt;
  const double before = mean_of(counts, {core.begin - far, core.begin - near});
  const double after = mean_of(counts, {core.end + near, core.end + far});
  const auto [low, high] = std::minmax(before, after);
  if (high > 1.3 * low) return std::nullopt;

  const double excess = mean_of(counts, core) - high;
  const double deviation = std::sqrt(clustering * high / static_cast<double>(core.size()));
  if (excess < 0.1 * high || excess < 10 * deviation) return std::nullopt;

  // Early hits mask later hits on the same wire, so each side of the peak uses its own background level. The
  // margin covers the tails of the peak that the background hides.
  const Bins peak{peak_above(counts, before + 0.03 * excess).begin,
                  peak_above(counts, after + 0.03 * excess).end};
  const std::ptrdiff_t margin = (peak.size() + 9) / 10;
  return TimeWindow{clamped(spectrum.edge(peak.begin - margin)),
                    clamped(spectrum.edge(peak.end + margin) - 1), spectrum.edge(core.begin),
                    core.size() * spectrum.width};
}

void TimeWindow::cover(std::int64_t shift) {
  std::int32_t& end = shift < 0 ? min : max;
  end = clamped(end + shift);
}

std::int64_t shift_of_peak(std::span<const std::int32_t> times, const TimeWindow& window) {
  const auto count = [&](std::int64_t from, std::int64_t to) {
    return static_cast<double>(std::ranges::lower_bound(times, to) - std::ranges::lower_bound(times, from));
  };
  const std::int64_t width = window.core_width;
  std::int64_t densest = window.core_start;
  std::ptrdiff_t most = 0;
  for (auto first = times.begin(), last = first; first != times.end(); ++first) {
    while (last != times.end() && *last < *first + width) ++last;
    if (last - first <= most) continue;
    most = last - first;
    densest = *first;
  }
  // Compare only the parts of the two intervals that do not overlap, since the overlap counts equally for
  // both.
  const auto [early, late] = std::minmax(densest, window.core_start);
  const double early_only = count(early, std::min(early + width, late));
  const double late_only = count(std::max(early + width, late), late + width);
  const bool beyond_chance =
      std::abs(early_only - late_only) > 4 * std::sqrt(clustering * (early_only + late_only));
  return beyond_chance ? densest - window.core_start : 0;
}

std::vector<std::int32_t> find_markers(std::span<const std::int32_t> times) {
  if (times.empty()) return {};
  const auto [lowest, highest] = std::ranges::minmax(times);
  std::vector<std::int32_t> inner;
  std::ranges::copy_if(times, std::back_inserter(inner),
                       [&](auto time) { return time != lowest && time != highest; });
  if (inner.size() < 100) return {};
  const auto [next_lowest, next_highest] = std::ranges::minmax(inner);
  const TimeSpectrum others(std::move(inner));
  const std::int64_t far = others.width * std::ssize(others.counts) / 4;
  std::vector<std::int32_t> markers;
  if (lowest < next_lowest - far && std::ranges::count(times, lowest) > 1) markers.push_back(lowest);
  if (highest > next_highest + far && std::ranges::count(times, highest) > 1) markers.push_back(highest);
  return markers;
}

}  // namespace mdctrig
