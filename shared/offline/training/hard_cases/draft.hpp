// One event, copied out of a sample so that a hard case can be made of it.
#pragma once

#include <vector>

#include "mdctrig/simulation/random.hpp"
#include "mdctrig/training/sample.hpp"

namespace mdctrig::train::hard {

struct DraftHit {
  Wire wire;
  Label label;
  std::int32_t track = 0;
  std::int32_t tdc = 0;
  std::int32_t adc = 0;
};

/// The range that holds the middle nine tenths of the signal's `tdc`. Changes are measured in its
/// width, so that they suit any unit.
struct Spread {
  double low = 0;
  double high = 0;

  double width() const { return high - low; }
};

struct Draft {
  const Chamber& chamber;
  Spread tdc;
  Random& random;
  Label at_risk = 0;  ///< The label of the kind of case that is being made.
  std::vector<DraftHit> hits;

  /// From `low` to `high`, both included.
  int between(int low, int high) { return low + random.below(high - low + 1); }
  int superlayer_of(const DraftHit& hit) const { return chamber.cell(hit.wire).superlayer; }
  /// One of the hits for which `test` holds, or null if there is none.
  template <class Test>
  const DraftHit* any_hit(Test test) {
    const DraftHit* chosen = nullptr;
    for (int seen = 0; const DraftHit& hit : hits)
      if (test(hit) && random.below(++seen) == 0) chosen = &hit;
    return chosen;
  }
  const DraftHit* any_signal_hit() {
    return any_hit([](const DraftHit& hit) { return is_signal(hit.label); });
  }
};

// Each of these makes one kind of case, and gives the label `at_risk` to the signal hits that it endangers.

// short_tracks.cpp
void end_tracks_early(Draft& draft);
void start_tracks_late(Draft& draft);
void leave_one_superlayer(Draft& draft);
void make_decay_pairs(Draft& draft);

// faults.cpp
void blank_a_superlayer(Draft& draft);
void blank_boards(Draft& draft);
void fire_boards(Draft& draft);
void shift_times(Draft& draft);
void stretch_times(Draft& draft);
void delay_some_times(Draft& draft);
void change_the_gain(Draft& draft);

}  // namespace mdctrig::train::hard
