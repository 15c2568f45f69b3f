// Levels of background. Files do not name an event's level, so its number of background hits must.
#pragma once

#include "mdctrig/training/sample.hpp"

namespace mdctrig::train {

/// The median number of background hits, of the events that have any.
double usual_background(const Events& events);

/// By event: its background as the nearest whole multiple of the `usual` one.
std::vector<int> background_levels(const Events& events, double usual);

}  // namespace mdctrig::train
