#pragma once

#include <array>
#include <map>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig::evaluation {

/// One event's hits, counted by track and superlayer before and after the filter. This is all that an
/// evaluation does for each hit, so it has to keep up with the chain.
class EventHits {
 public:
  /// The last is for wires in layers that the chamber lacks.
  using BySuperlayer = std::array<std::uint32_t, max_superlayers + 1>;
  struct Track {
    BySuperlayer in{};
    BySuperlayer out{};
    static constexpr std::size_t none = SIZE_MAX;
    std::size_t hit = none;  ///< One of its hits in the input frame, which has its truth.
  };

  explicit EventHits(const Chamber& chamber);

  void count(const Frame& in, const Frame& out, std::size_t event);

  /// Without truth, all hits.
  const Track& background() const { return tracks_[0]; }
  /// Calls `visit(index, track)` for each track with a hit.
  template <class Visit>
  void for_each_track(Visit visit) const {
    for (const std::size_t index : present_) visit(index, tracks_[index]);
  }
  /// How many of the event's segments hold a kept hit of a track, summed over the tracks whose index has its
  /// bit in `tracks`.
  std::size_t segments_of(std::uint64_t tracks, const Frame& out, std::size_t event);

 private:
  /// Tracks are nearly always numbered from 1, and using that as the index spares each hit a search.
  static constexpr std::uint32_t direct_tracks = 64;
  std::span<const std::int32_t> indices(const Frame& frame, std::size_t event);

  const Chamber& chamber_;
  std::array<std::uint8_t, max_layers> superlayer_of_layer_{};
  std::vector<Track> tracks_ = std::vector<Track>(direct_tracks);
  std::vector<std::size_t> present_;
  bool renumbered_ = false;
  std::map<std::int32_t, std::int32_t> index_of_;  ///< By track, in an event whose tracks are renumbered.
  std::vector<std::int32_t> renumbered_tracks_;

  // A cell's place is its layer × `stride_` + its column.
  std::size_t stride_;
  std::vector<std::uint32_t> place_of_;  ///< By wire.
  std::vector<std::uint8_t> owners_;     ///< By place: the index of the last kept hit there.
};

}  // namespace mdctrig::evaluation
