// Converts the segments in the trigger's output from bit masks to hits and positions, which the next trigger
// stage needs.
#pragma once

#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// A least-squares line, azimuth against radius, through the midpoints of a segment's wires. In a stereo
/// superlayer, the fitted azimuth differs from the track's unless the track passes near the wires' midpoints.
struct SegmentFit {
  double radius_mm;    ///< The mean radius of the wires.
  double azimuth_rad;  ///< The line's azimuth at that radius, from 0 to 2π.
  /// The line's angle to the radial direction, positive if the azimuth grows outward. NaN if all the wires
  /// are in one layer.
  double direction_rad;
};

struct TrackSegment {
  int superlayer;
  int column;
  int first_template;
  /// The segment's hits, as ascending indices into the frame's hit columns, as in `frame.tdc[row]`. Empty if
  /// the trigger forwarded only segments.
  std::vector<std::uint32_t> rows;
  SegmentFit fit;
};

/// The wires of a segment's cells, innermost first. Throws an Error if one of the cells has no wire in this
/// chamber.
std::vector<Wire> segment_wires(const Chamber& chamber, Window window, Mask cells);

/// Fits a line through wires that belong to the chamber and lie within half a turn of each other. Every field
/// is NaN if `wires` is empty.
SegmentFit fit_segment(const Chamber& chamber, std::span<const Wire> wires);

/// Throws an Error unless the frame carries segments, and is of this chamber.
void require_segments(const Chamber& chamber, const Frame& frame);

/// The segments of one of a frame's events, in the frame's order. Throws as `require_segments` does.
std::vector<TrackSegment> segments_of(const Chamber& chamber, const Frame& frame, std::size_t event);

}  // namespace mdctrig
