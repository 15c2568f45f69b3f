// Levels of background. A file does not say what level an event has, so the level is estimated from the
// event's number of background hits.
#pragma once

#include "mdctrig/training/sample.hpp"

namespace mdctrig::train {

/// The median number of background hits, of the events that have any.
double usual_background(const Events& events);

/// Each event's level: its number of background hits, as the nearest whole multiple of the `usual` number.
std::vector<int> background_levels(const Events& events, double usual);

}  // namespace mdctrig::train
