#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace mdctrig::evaluation {

/// The sizes of errors, in bins of equal ratio. It gives a percentile without holding the sample.
class ErrorHistogram {
 public:
  void add(double error) {
    const double bin = bins_per_octave * (std::log2(std::abs(error)) - lowest_octave);
    ++counts_[bin > 0 ? static_cast<std::size_t>(std::min<double>(bin, bins - 1)) : 0];
  }
  ErrorHistogram& operator+=(const ErrorHistogram& other) {
    std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
    return *this;
  }
  /// The size that this share of the errors stay under, or NaN if there are none.
  double quantile(double share) const {
    double left = share * static_cast<double>(std::reduce(counts_.begin(), counts_.end()));
    for (int bin = 0; bin < bins; ++bin) {
      const auto count = static_cast<double>(counts_[bin]);
      if (left < count) return std::exp2(lowest_octave + (bin + left / count) / bins_per_octave);
      left -= count;
    }
    return NAN;
  }

 private:
  static constexpr int bins_per_octave = 16;
  static constexpr int lowest_octave = -10;
  static constexpr int bins = 24 * bins_per_octave;
  std::array<std::uint64_t, bins> counts_{};
};

}  // namespace mdctrig::evaluation
