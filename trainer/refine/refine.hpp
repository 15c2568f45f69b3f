// The default method's second half: optimising a library under the hard rule, on whole noisy events.
#pragma once

#include <functional>
#include <string_view>

#include "trainer/refine/goals.hpp"

namespace mdctrig::train {

struct RefineSettings {
  GoalSettings goals;
  int rounds = 14;
  /// The number of copies of the training events: see `augmented`. By default 2 if the sample is small.
  std::optional<int> copies;
  bool hard_cases = false;  ///< Whether the search also weighs the hard cases. It has no floors for them.
  int min_trigger = 2;
  double turnover = 0.15;     ///< The new templates tried in a round, as a fraction of those allowed.
  double cell_price = 1;      ///< What a recovery cell must gain, in signal hits.
  double template_price = 3;  ///< What a template must gain, in signal hits.
};

struct Round {
  std::string_view stage;
  int number;  ///< From 1, through all stages.
  int of;
  bool ends_stage;
  double signal_weight;
  std::vector<Template> templates;
  Standing standing;
};

/// Refines `start` into at most `count` templates. Calls `report` after each round, and returns the best one.
Round refine(std::span<const Template> start, const Sample& sample, const Chamber& chamber,
             const Conditions& conditions, std::size_t count, const RefineSettings& settings,
             std::uint64_t seed, unsigned threads, const std::function<void(const Round&)>& report);

}  // namespace mdctrig::train
