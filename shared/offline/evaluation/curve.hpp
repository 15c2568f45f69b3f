#pragma once

#include "mdctrig/evaluation/evaluation.hpp"

namespace mdctrig {

/// A curve is measured on this many events, from the start of a file.
inline constexpr std::uint64_t curve_events = 10'000;

struct CurvePoint {
  std::int32_t threshold;
  double retention;
  double rejection;
};

/// Measures retention and rejection at the library's own threshold, and at a range of thresholds from one
/// that drops nothing to one that loses 5% of the signal. The curve is empty if the library has no network,
/// or if the file lacks signal or background.
std::vector<CurvePoint> threshold_curve(const std::string& path, const Backend& backend, const Rule& rule,
                                        const ReadOptions& reading);

}  // namespace mdctrig
