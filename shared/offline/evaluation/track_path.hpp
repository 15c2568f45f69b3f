#pragma once

#include <vector>

#include "mdctrig/chamber/wire_position.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// Points along a track across the beam, for drawing it. `event` is an output frame of one event, and `row`
/// is one of its tracks. The path spans the track's hits, or the chamber if the frame has no hits.
std::vector<Position> track_path(const Chamber& chamber, double field_tesla, const Frame& event,
                                 std::size_t row);

}  // namespace mdctrig
