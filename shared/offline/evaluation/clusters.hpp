#pragma once

#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// The sizes of an event's clusters of background: wires hit with track 0, or without truth, whose cells
/// touch by a side or a corner in the grid of their superlayer.
std::vector<int> background_cluster_sizes(const Chamber& chamber, const Frame& frame, std::size_t event);

}  // namespace mdctrig
