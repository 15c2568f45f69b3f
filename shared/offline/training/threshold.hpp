// Where a network's threshold must lie for a retention.
#pragma once

#include "mdctrig/training/score.hpp"

namespace mdctrig::train {

/// The result on the held-out events at one level of background. Levels with too few events have none.
struct LevelScore {
  int level;  ///< In multiples of the sample's usual background.
  Count signal;
  Count noise;
};

struct Tuned {
  Library library;
  Score held_out;
  std::vector<LevelScore> levels;
  double assured_retention;  ///< The lowest of the retentions assured for all events and for each level.

  /// A heading and a line for each level, or nothing if there is only one level.
  std::string describe_levels() const;
};

/// The highest threshold that is `good`, or the lowest of all if none is. Every threshold below a good one
/// must be good too.
std::int32_t highest_threshold_with(const std::function<bool(std::int32_t)>& good);

/// The library with the highest threshold, up to `at_most`, that assures `retention` on fresh events at each
/// level of background. If no threshold does, the library gets the lowest. `training` has the events that the
/// library was trained on, and may be empty.
Tuned tune_threshold(const Library& library, const Events& held_out, const Events& training, Scorer& score,
                     double retention, double margin = default_margin,
                     std::int32_t at_most = network::max_score);

}  // namespace mdctrig::train
