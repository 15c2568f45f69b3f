// The tracks from which a drift relation is learned.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "mdctrig/tracking/tracker.hpp"

namespace mdctrig {

/// Some hits of one event.
struct TimedHits {
  std::vector<Wire> wires;
  std::vector<std::int32_t> tdc;
};

/// A hit as its fitted track sees it.
struct DriftHit {
  int layer;
  double tdc;          ///< Less the track's start time.
  double distance_mm;  ///< From the wire to the track.
};

/// The hits of the long and stiff tracks of some events, which can be refitted with one relation after
/// another.
class DriftSample {
 public:
  /// Finds the tracks in raw events, from their wires alone. The chamber must outlive the sample.
  DriftSample(const Chamber& chamber, double field_tesla, std::span<const TimedHits> events);

  struct Fit {
    std::vector<DriftHit> hits;
    std::size_t tracks = 0;
    double mean_start_ns = 0;
  };
  /// Fits each track again. With a relation, the result has only the tracks whose times agree with it.
  Fit fit(const std::optional<DriftRelation>& relation);

  const Chamber& chamber() const { return chamber_; }
  std::size_t tracks() const { return tracks_.size(); }

 private:
  bool is_long_and_stiff(const FoundTrack& track) const;

  const Chamber& chamber_;
  double field_tesla_;
  Tracker tracker_;
  std::vector<TimedHits> tracks_;
};

}  // namespace mdctrig
