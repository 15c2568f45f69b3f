// The segments of the trigger's output as the next stage needs them: as hits and as places, not as masks.
#pragma once

#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// A least-squares line, azimuth against radius, through the midpoints of a segment's wires. In a stereo
/// superlayer, a track away from those midpoints is seen at another azimuth than it has.
struct SegmentFit {
  double radius_mm;    ///< The mean of its wires'.
  double azimuth_rad;  ///< At that radius, from 0 to 2π.
  /// Its angle to the radial direction, positive if the azimuth grows outward. NaN if it has one layer only.
  double direction_rad;
};

struct TrackSegment {
  int superlayer;
  int column;
  int first_template;
  /// Its hits, as rising indices into the frame's hit columns: `frame.tdc[row]`. None where the trigger
  /// forwards segments only.
  std::vector<std::uint32_t> rows;
  SegmentFit fit;
};

/// The wires of a segment's cells, innermost first. Throws an Error if the chamber has none in one of them.
std::vector<Wire> segment_wires(const Chamber& chamber, Window window, Mask cells);

/// Of wires that the chamber has, within half a turn. All is NaN if there are none.
SegmentFit fit_segment(const Chamber& chamber, std::span<const Wire> wires);

/// Throws an Error unless the frame carries segments, and is of this chamber.
void require_segments(const Chamber& chamber, const Frame& frame);

/// The segments of one of a frame's events, in the frame's order. Throws as `require_segments` does.
std::vector<TrackSegment> segments_of(const Chamber& chamber, const Frame& frame, std::size_t event);

}  // namespace mdctrig
