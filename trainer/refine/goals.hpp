// The retentions that a library must reach, and the weights that steer the search to them.
#pragma once

#include <optional>

#include "mdctrig/training/score.hpp"
#include "trainer/refine/objective.hpp"

namespace mdctrig::train {

struct GoalSettings {
  double retention = 0.99;
  double margin = default_margin;  ///< See `assured_retention`.
  /// The least retention of each superlayer and each pT interval. By default, each may lose three times the
  /// share that the whole sample may.
  std::optional<double> floor;
  /// Pairs of a pT and a floor. The floor replaces `floor` for the intervals that start at or above the pT.
  std::vector<std::pair<double, double>> pt_floors;

  double usual_floor() const { return floor.value_or(1 - 3 * (1 - retention)); }
};

/// How a library stands against the goals.
struct Standing {
  Score training;
  Score held_out;
  std::vector<Count> hard_cases;  ///< By kind, of those made of the held-out events. May be empty.
  double assured_retention = 0;
  bool retention_met = false;
  std::vector<std::string> missed_floors;  ///< A sentence for each floor that is missed.

  bool better_than(const Standing& other) const;
};

/// Steers training toward the goals by the weights of the hits.
///
/// Rejecting the most background at a given retention is the same as keeping the most weight, if a signal hit
/// has the right weight. That weight is the retention's Lagrange multiplier. Each floor has a factor on the
/// weight of its hits, which is above 1 only while the floor needs it.
class Goals {
 public:
  Goals(const GoalSettings& settings, std::size_t superlayers);

  Standing judge(Score training, Score held_out, std::vector<Count> hard_cases = {}) const;
  /// Raises the weights of the hits that lose too much, and lowers the other weights. At a `pace` of 1, a
  /// weight is multiplied by the ratio of the loss to the allowed loss.
  void steer(const Standing& standing, double pace);

  /// Starts again from weights far too low for the goals.
  void relax();

  Weights weights() const;
  /// The weight of a signal hit, where a background hit weighs 1.
  double signal_weight() const { return signal_weight_; }

 private:
  struct Floor {
    std::string name;
    double retention;
    double factor = 1;
  };
  /// The share that each floor's hits lose over all events, or 0 if they are too few to judge by.
  static std::vector<double> losses(const Standing& standing);

  GoalSettings settings_;
  double signal_weight_;
  std::vector<Floor> floors_;  ///< By signal label, then by superlayer.
};

}  // namespace mdctrig::train
