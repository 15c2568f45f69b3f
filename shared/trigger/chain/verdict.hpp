#pragma once

#include <cstdint>

namespace mdctrig {

/// What became of a hit: it was kept, or one of three stages dropped it, or its event could not be judged and
/// goes on whole.
enum class Fate : std::int32_t { kept, conditions, templates, network, unjudged };

/// The chain's decision on one input hit. The prescale does not affect a verdict.
struct Verdict {
  Verdict() = default;
  constexpr Verdict(Fate fate, std::int32_t score = 0) : fate(fate), score(score) {}
  bool operator==(const Verdict&) const = default;

  Fate fate : 8;
  std::int32_t score : 24;  ///< The network's score, or 0 if no network saw the hit.
};

}  // namespace mdctrig
