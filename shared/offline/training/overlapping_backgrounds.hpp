#pragma once

#include <cstdint>
#include <span>

#include "mdctrig/training/sample.hpp"

namespace mdctrig::train {

/// Groups the events that have some recorded background in common. `names` has a number for each event, and
/// events with equal names form a group. If any events of two groups overlap, both groups get one name.
///
/// SharedBackground recognises only events that have most of their background in common, and at least eight
/// hits. This function also recognises sparse backgrounds, and a recorded event inside a mixture of several.
void join_overlapping_backgrounds(const Events& events, int chamber_wires, std::span<std::uint64_t> names);

}  // namespace mdctrig::train
