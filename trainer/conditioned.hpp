// Training events under running conditions, by the chain's own reference stage.
#pragma once

#include "mdctrig/chain/reference/stages.hpp"
#include "mdctrig/training/sample.hpp"

namespace mdctrig::train {

/// Runs the `condition` stage on one event, and leaves the result in `state`.
void condition_event(const Events& events, std::size_t event, const Chamber& chamber,
                     const Conditions& conditions, reference::Event& state);

/// The events as the templates see them: without the hits that the conditions drop, and with an ignored hit
/// on each dead wire that counts as hit.
Events conditioned(const Events& events, const Chamber& chamber, const Conditions& conditions);

}  // namespace mdctrig::train
