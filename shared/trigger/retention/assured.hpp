// Estimates the retention on future events from the retention measured on a sample.
#pragma once

#include "mdctrig/retention/tally.hpp"

namespace mdctrig {

/// The safety margin, in standard deviations. With this margin, the retention of fresh events falls below the
/// limit once in 160 times. That is rare enough to allow for choosing the best of a few libraries on the same
/// events.
inline constexpr double default_margin = 2.5;

/// A lower limit on the retention of fresh events, `margin` standard deviations below what was measured.
///
/// Most lost hits are in a few events. A small sample that happens to lack such events underestimates both
/// the loss and its error. So the `training` events, if given, are also used to estimate how much the loss
/// varies between events.
double assured_retention(Draws held_out, Draws training = {}, double margin = default_margin);

}  // namespace mdctrig
