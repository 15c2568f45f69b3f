// Says which true particle each found track belongs to. docs/tracking.md defines the terms.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// A particle is findable if it has input hits in this many layers.
inline constexpr int findable_layers = 12;

/// The particles and the tracks of one event.
struct TrackMatching {
  struct Particle {
    std::size_t hit;  ///< One of its hits in the input frame, which has the particle's truth.
    int layers = 0;
    std::optional<std::size_t> track = {};  ///< Of the tracks that belong to it, the one with the most hits.

    bool is_findable() const { return layers >= findable_layers; }
  };
  struct Track {
    FoundTrack fit;
    std::optional<std::size_t> particle;  ///< The particle that made at least two thirds of its hits.
  };

  /// `in` has the column `track`, and `out` is its output with both hits and tracks.
  TrackMatching(const Frame& in, const Frame& out, std::size_t event);

  bool is_fake(std::size_t track) const { return !tracks[track].particle; }
  bool is_clone(std::size_t track) const {
    return !is_fake(track) && particles[*tracks[track].particle].track != track;
  }

  std::vector<Particle> particles;
  std::vector<Track> tracks;
  std::size_t signal_hits = 0;  ///< In the input.
  std::size_t signal_hits_on_tracks = 0;
};

}  // namespace mdctrig
