// The programs take track 0 for background. This file converts and checks labels that use other conventions.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// The values of `track` that mean background in a file.
struct BackgroundTracks {
  /// Parses the values of --background-track: numbers, "negative" or "none".
  static BackgroundTracks parse(std::span<const std::string> words);

  /// Rewrites the background labels of a sealed frame to 0, and seals it again. If track 0 is not background,
  /// it becomes `renumbered_track_0`.
  void apply(std::span<std::byte> frame) const;

  std::vector<std::int32_t> values;
  bool all_negative = false;
};
inline constexpr std::int32_t renumbered_track_0 = INT32_MAX;

// Both checks throw an Error that names `source`, if the frame does not seem to label background as track 0.

void refuse_negative_tracks(const Frame& frame, const std::string& source);
void refuse_track_0_that_is_a_track(const Frame& frame, const Chamber& chamber, const std::string& source);

}  // namespace mdctrig
