// The default method's last part: a network for the hits that the gate keeps, and its threshold.
#pragma once

#include <functional>

#include "mdctrig/training/threshold.hpp"
#include "trainer/refine/goals.hpp"

namespace mdctrig::train {

struct ConfirmSettings {
  std::uint16_t columns = 0;         ///< Which of `tdc` and `adc` the network reads.
  std::optional<double> gate_share;  ///< The gate's share of the loss that the retention allows.
  /// Whether to train on mirrored events too. By default, only if the events are few.
  std::optional<bool> mirror;
  bool hard_cases = true;
  std::optional<int> steps;  ///< By default two for each training event, within bounds.
};

/// The goals of the templates in front of a network. The conditions alone keep `allowed_in` of the signal.
GoalSettings gate_goals(const GoalSettings& goals, std::optional<double> gate_share, double allowed_in);

struct ConfirmProgress {
  int step;
  int of;
  double loss;  ///< The mean loss of an event since the last report.
  Tuned tuned;
  Standing standing;
};

/// Trains a network behind the templates of `gate`. Calls `report` after each round, and returns the last
/// report.
ConfirmProgress fit_network(const Library& gate, const Sample& sample, const Conditions& conditions,
                            const GoalSettings& goals, const ConfirmSettings& settings, std::uint64_t seed,
                            const std::function<void(const ConfirmProgress&)>& report);

}  // namespace mdctrig::train
