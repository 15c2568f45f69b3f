#pragma once

#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// The sizes of an event's background clusters. A cluster is a group of background hits in one superlayer
/// whose cells touch at a side or a corner. Hits with track 0 are background, as are all hits of a frame
/// without truth.
std::vector<int> background_cluster_sizes(const Chamber& chamber, const Frame& frame, std::size_t event);

}  // namespace mdctrig
