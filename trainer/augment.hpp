#pragma once

#include "mdctrig/simulation/random.hpp"
#include "mdctrig/training/sample.hpp"

namespace mdctrig::train {

/// Returns `copies` varied copies of the events. A search over thousands of choices would otherwise fit the
/// accidents of a small sample.
///
/// The first copy is the events themselves. In the other copies, each superlayer's background is turned
/// against its signal by a random symmetry of its wires. Every second copy is also mirrored, where the wires
/// allow it, which gives the hits that tracks of the opposite charge would have left.
Events augmented(const Events& events, const Chamber& chamber, int copies, Random& random);

/// Mirrors each event as a whole, so that a track's hits still line up across superlayers. Returns no events
/// if the chamber's wires have no mirror image.
Events mirrored(const Events& events, const Chamber& chamber);

/// Every fourth event, with the background of two other events added on the wires that have no hit yet.
Events crowded(const Events& events, Random& random);

/// At most `most` of the events, evenly spread, each as a draw of its own.
Events thinned(const Events& events, std::size_t most);

}  // namespace mdctrig::train
