// Hits of a collision stand as a peak on background that comes at any time. Neither unit nor sign matters.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace mdctrig {

/// The central 99.8% of some times, in up to 200 bins.
struct TimeSpectrum {
  explicit TimeSpectrum(std::vector<std::int32_t> times);
  std::int64_t edge(std::ptrdiff_t bin) const { return start + bin * width; }

  std::int64_t start = 0;
  std::int64_t width = 1;
  std::vector<double> counts;
};

struct TimeWindow {
  std::int32_t min;  ///< Inclusive, as is the other.
  std::int32_t max;
  std::int64_t core_start;  ///< The core is where the peak has over half its height.
  std::int64_t core_width;

  /// Widens the window by as much as a peak is `shift` later than the core, or earlier.
  void cover(std::int64_t shift);
};

/// Nothing unless there is a clear peak with flat background of one height on both sides. Without that, no
/// one could tell the late hits of tracks from background.
std::optional<TimeWindow> find_time_window(const TimeSpectrum& spectrum);

/// How much later than the window's core these sorted times have their peak. 0 unless that is beyond chance.
std::int64_t shift_of_peak(std::span<const std::int32_t> times, const TimeWindow& window);

/// The values among these times that stand for "no time": one at either end that recurs, far from all others.
std::vector<std::int32_t> find_markers(std::span<const std::int32_t> times);

}  // namespace mdctrig
