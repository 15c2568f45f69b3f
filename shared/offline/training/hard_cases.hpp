// A network rejects what it never saw, and a trigger's loss cannot be undone. So the trainer derives *hard
// cases* from the user's events: short tracks, and faults of the chamber, that an ordinary sample lacks.
#pragma once

#include <algorithm>
#include <string_view>

#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/simulation/random.hpp"
#include "mdctrig/training/sample.hpp"

namespace mdctrig::train {

struct HardCaseKind {
  std::string_view name;
  float weight;  ///< What one of its hits at risk weighs in training, in ordinary signal hits.
  /// Its floor: the hits at risk may lose this many times the share that the whole sample may.
  double allowed_loss;

  double floor(double retention) const { return std::max(0.0, 1 - allowed_loss * (1 - retention)); }
};

/// The kind whose hits at risk have this label.
const HardCaseKind& hard_case_kind(Label label);

/// Makes `each` events of every kind of hard case, from `events` drawn at random. The kinds that change `tdc`
/// or `adc` are made only if `columns` has that column.
///
/// The signal hits that a case puts at risk get its label, and an event's draw is the number of its kind.
/// Hits that the conditions drop are labelled as ignored, since no library could keep them.
Events hard_cases(const Events& events, const Chamber& chamber, const Conditions& conditions,
                  std::uint16_t columns, std::size_t each, Random& random);

}  // namespace mdctrig::train
