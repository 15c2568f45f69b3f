// The path of a found track, for programs that read the track table.
#pragma once

#include "mdctrig/chamber/wire_position.hpp"
#include "mdctrig/event/track_columns.hpp"

namespace mdctrig {

/// An arc is a length along the track in the plane across the beam, in mm from the closest approach to the
/// beam.
class TrackHelix {
 public:
  /// The field is the one in which the track was fitted.
  TrackHelix(const FoundTrack& track, double field_tesla);

  /// The arc of one whole turn.
  double turn_length() const;
  Position position(double arc) const;

  struct Approach {
    double arc;  ///< Within half a turn of 0.
    double distance_mm;
  };
  /// Where the track passes closest to a wire, which the chamber must have.
  Approach approach(const Chamber& chamber, Wire wire) const;

 private:
  FoundTrack track_;
  Position direction_;  ///< A unit vector.
  double curvature_;    ///< Positive for a turn to the left, and never 0.
};

}  // namespace mdctrig
