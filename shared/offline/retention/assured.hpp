// What a sample's retention says about events that are still to come.
#pragma once

#include "mdctrig/retention/tally.hpp"

namespace mdctrig {

/// In standard deviations. Fresh events fall short of such a margin once in 160 times. That is rare enough to
/// allow for choosing the best of a few libraries on the same events.
inline constexpr double default_margin = 2.5;

/// A lower limit on the retention of fresh events, `margin` standard deviations below what was measured.
///
/// Most lost hits are in a few events. A small sample that happens to lack those shows both too small a loss
/// and too small an error, so the `training` events, if there are any, also say how far events differ.
double assured_retention(Draws held_out, Draws training = {}, double margin = default_margin);

}  // namespace mdctrig
