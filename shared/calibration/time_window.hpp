// Hits of a collision stand as a peak on background that comes at any time. Neither unit nor sign matters.
#pragma once

#include <cstdint>
#include <optional>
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
};

/// Nothing unless there is a clear peak with flat background of one height on both sides. Without that, no
/// one could tell the late hits of tracks from background.
std::optional<TimeWindow> find_time_window(const TimeSpectrum& spectrum);

}  // namespace mdctrig
