// The retentions that a library must reach, and the weights that steer the search to them.
#pragma once

#include <optional>

#include "mdctrig/training/score.hpp"
#include "trainer/refine/objective.hpp"

namespace mdctrig::train {

struct GoalSettings {
  double retention = 0.99;
  double margin = default_margin;  ///< See `assured_retention`.
  /// For each superlayer and each pT interval. By default one may lose three times what the whole may.
  std::optional<double> floor;
  /// Another floor for the pT intervals that start at or above a pT.
  std::vector<std::pair<double, double>> pt_floors;

  double usual_floor() const { return floor.value_or(1 - 3 * (1 - retention)); }
};

/// How a library stands against the goals.
struct Standing {
  Score training;
  Score held_out;
  double assured_retention = 0;
  bool retention_met = false;
  std::vector<std::string> missed_floors;  ///< Each in words.

  bool better_than(const Standing& other) const;
};

/// The most background rejected at a given retention is the most weight kept, at the right price for a signal
/// hit: its Lagrange multiplier. Each superlayer and pT interval has a factor on that, above 1 only while it
/// needs one.
class Goals {
 public:
  Goals(const GoalSettings& settings, std::size_t superlayers);

  Standing judge(Score training, Score held_out) const;
  /// Raises the weights of what loses too much, and lowers the others. At a `pace` of 1 they move in
  /// proportion.
  void steer(const Standing& standing, double pace);

  /// Starts again from weights far too low for the goals.
  void relax();

  Weights weights() const;
  /// In background hits.
  double signal_weight() const { return signal_weight_; }

 private:
  struct Floor {
    std::string name;
    double retention;
    double factor = 1;
  };
  /// What each floor's hits lose over all events, or nothing if they are too few to tell.
  static std::vector<double> losses(const Standing& standing);

  GoalSettings settings_;
  double signal_weight_;
  std::vector<Floor> floors_;  ///< The pT intervals, then the superlayers.
};

}  // namespace mdctrig::train
