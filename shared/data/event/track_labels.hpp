// Which hits a file's `track` column calls background. Every program takes that to be track 0.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// The values of `track` that mean background in a file.
struct BackgroundTracks {
  /// Takes what --background-track is given: numbers, "negative" or "none".
  static BackgroundTracks parse(std::span<const std::string> words);

  /// Makes those values 0 in a sealed frame. A track 0 that is not among them becomes `renumbered_track_0`.
  void apply(std::span<std::byte> frame) const;

  std::vector<std::int32_t> values;
  bool all_negative = false;
};
inline constexpr std::int32_t renumbered_track_0 = INT32_MAX;

// Each of these throws an Error that names `source`, if the frame's labels do not seem to have 0 for
// background.

void refuse_negative_tracks(const Frame& frame, const std::string& source);
void refuse_track_0_that_is_a_track(const Frame& frame, const Chamber& chamber, const std::string& source);

}  // namespace mdctrig
