#pragma once

#include <array>
#include <vector>

#include "mdctrig/filter/decisions.hpp"
#include "mdctrig/filter/statistics.hpp"
#include "mdctrig/tracking/tracker.hpp"

namespace mdctrig {

/// Finds the tracks of one frame's events among the hits that the chain kept, and holds them until the output
/// frame is written. It runs on the host for every backend, and reserves all its memory when it is made.
class TrackStage {
 public:
  explicit TrackStage(Compactor compact);

  /// The events of `in` are those of `decisions` from `slot` on. An event that the chain did not judge, as
  /// all are without decisions, has no tracks.
  void find(const TrackerSetup& setup, const Frame& in, const Decisions* decisions, std::size_t slot,
            FilterStatistics& statistics);

  /// The tracks of all the frame's events, event by event.
  std::span<const FoundTrack> tracks() const { return tracks_; }
  /// Fills the draft's track table and its columns `outcome` and `found_track`. The draft must have its flags
  /// and offsets of hits already. The other arguments are those of `find`.
  void write(const Decisions* decisions, std::size_t slot, FrameDraft& draft) const;

 private:
  /// False if the event is past a limit.
  bool find_in_event(const TrackerSetup& setup, const Frame& in, std::size_t event, const std::uint64_t* keep,
                     std::size_t kept);

  Compactor compact_;
  Tracker tracker_;
  // The kept hits of the event in hand.
  std::vector<Wire> wires_ = std::vector<Wire>(tracker_limit::hits);
  std::vector<std::int32_t> tdc_ = std::vector<std::int32_t>(tracker_limit::hits);

  // The results for the frame.
  std::vector<FoundTrack> tracks_;
  std::array<std::uint32_t, max_frame_events + 1> track_begin_{};
  Buffer<std::uint8_t> found_track_;  ///< For each kept hit of the judged events.
  std::array<std::uint32_t, max_frame_events + 1> kept_begin_{};
  std::array<std::uint8_t, max_frame_events> outcomes_{};
};

}  // namespace mdctrig
