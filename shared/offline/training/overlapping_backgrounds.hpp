#pragma once

#include <cstdint>
#include <span>

#include "mdctrig/training/sample.hpp"

namespace mdctrig::train {

/// Gives one name to events that have some recorded background in common, and to all that share a name with
/// either. SharedBackground knows only events that have most of it in common, and eight hits at least. This
/// also knows an event of one recorded background from a mixture that contains it, and sparse backgrounds.
void join_overlapping_backgrounds(const Events& events, int chamber_wires, std::span<std::uint64_t> names);

}  // namespace mdctrig::train
