// Finds the time window of the signal. The hits from a collision form a peak on top of a background that is
// flat in time. The unit and the sign of the times do not matter.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace mdctrig {

/// A histogram of the central 99.8% of the given times, with up to 200 bins.
struct TimeSpectrum {
  explicit TimeSpectrum(std::vector<std::int32_t> times);
  std::int64_t edge(std::ptrdiff_t bin) const { return start + bin * width; }

  std::int64_t start = 0;
  std::int64_t width = 1;
  std::vector<double> counts;
};

struct TimeWindow {
  std::int32_t min;  ///< Both `min` and `max` are inside the window.
  std::int32_t max;
  std::int64_t core_start;  ///< The core is where the peak has over half its height.
  std::int64_t core_width;

  /// Widens the window to also cover a peak that is `shift` later than the core, or earlier if `shift` is
  /// negative.
  void cover(std::int64_t shift);
};

/// Finds a window only if the spectrum has a clear peak, with flat background of similar height on both
/// sides. Otherwise the late hits of tracks cannot be told from background.
std::optional<TimeWindow> find_time_window(const TimeSpectrum& spectrum);

/// How much later the peak of these sorted times is than the window's core. Returns 0 unless the shift is
/// statistically significant.
std::int64_t shift_of_peak(std::span<const std::int32_t> times, const TimeWindow& window);

/// Finds the values that stand for "no time measured": the lowest or the highest value, if it occurs more
/// than once and lies far from all other values.
std::vector<std::int32_t> find_markers(std::span<const std::int32_t> times);

}  // namespace mdctrig
