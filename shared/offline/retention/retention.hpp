// What a sample's retention says about events that are still to come.
#pragma once

#include <span>

namespace mdctrig {

struct Count {
  double hits = 0;
  double kept = 0;

  double lost() const { return hits - kept; }
  /// Of no hits, none is lost.
  double lost_fraction() const { return hits > 0 ? 1 - kept / hits : 0; }
  Count& operator+=(const Count& other) { return *this = {hits + other.hits, kept + other.kept}; }
};

/// Independent counts: one for each event, or for each group of events with the same recorded background.
using Draws = std::span<const Count>;

Count total_of(Draws draws);

/// The standard error of the fraction kept. NaN for a single draw.
double standard_error(Draws draws);

/// In standard deviations. Alone it would be wrong once in 160 times, which leaves room for having chosen
/// among a few libraries on the same events.
inline constexpr double default_margin = 2.5;

/// The retention that fresh events exceed, but for a chance of `margin` standard deviations.
///
/// Most lost hits are in a few events. A small sample that happens to lack those shows both too small a loss
/// and too small an error, so the `training` events, if there are any, also say how far events differ.
double assured_retention(Draws held_out, Draws training = {}, double margin = default_margin);

}  // namespace mdctrig
