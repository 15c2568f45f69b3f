// The tracker's limits, which bound its memory and its time. An event past one of them gets no tracks.
#pragma once

namespace mdctrig::tracker_limit {

inline constexpr int hits = 4096;
inline constexpr int stubs = 1024;   ///< Groups of neighbouring hits.
inline constexpr int steps = 16384;  ///< Trials of a stub on a track.
inline constexpr int tracks = 64;

}  // namespace mdctrig::tracker_limit
