#pragma once

#include "mdctrig/simulation/random.hpp"
#include "mdctrig/training/sample.hpp"

namespace mdctrig::train {

/// `copies` times the events, since a search over thousands of choices fits the accidents of a small sample.
///
/// The first copy is the events themselves. In the others each superlayer's background is turned against its
/// signal by a random symmetry of its wires. Every second copy is also mirrored, where the wires allow it,
/// which is what the opposite charges would have left.
Events augmented(const Events& events, const Chamber& chamber, int copies, Random& random);

/// Each event mirrored as a whole, so that what crosses superlayers still does. None if the chamber's wires
/// have no mirror image.
Events mirrored(const Events& events, const Chamber& chamber);

/// Every fourth of the events, with the background of two others on the wires that it left free.
Events crowded(const Events& events, Random& random);

/// At most `most` of the events, evenly spread, each as a draw of its own.
Events thinned(const Events& events, std::size_t most);

}  // namespace mdctrig::train
