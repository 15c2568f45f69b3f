#include "trainer/confirm/fit.hpp"

#include <algorithm>
#include <cmath>

#include "mdctrig/training/hard_case_floors.hpp"
#include "mdctrig/training/levels.hpp"
#include "trainer/augment.hpp"
#include "trainer/confirm/learner.hpp"

namespace mdctrig::train {
namespace {

constexpr int rounds = 8;
/// There is one event of each kind of hard case for this many events of the sample.
constexpr std::size_t events_for_a_case = 24;
/// Past this many events, a mirror image of them gains nothing.
constexpr std::size_t ample_events = 30'000;
constexpr int fewest_default_steps = 3000;
constexpr int most_default_steps = 100'000;

/// The learning rate rises over the first twentieth of the steps, and then falls to 0.
double learning_rate(int step, int steps) {
  constexpr double highest = 0.015;
  constexpr double rise = 0.05;
  const double done = (step + 0.5) / steps;
  return highest * std::min(done / rise, (1 - done) / (1 - rise));
}

/// Weight decay keeps a network from fitting the accidents of a small sample. A large sample needs less of
/// it.
double weight_decay(std::size_t events) { return std::clamp(400.0 / events, 0.01, 0.05); }

/// The events as the network sees them, with their variants.
///
/// A network that takes a crowded event as a reason to doubt its hits loses tracks when the background rises.
/// So the variants include crowded events, and the background of a crowded event has a lower weight.
std::vector<confirm::Example> examples_of(const Events& events, const Library& gate,
                                          const Conditions& conditions, const Network& blank,
                                          const ConfirmSettings& settings, Random& random) {
  const double usual = usual_background(events);
  std::vector<confirm::Example> examples;
  const auto add = [&](const Events& some) {
    const std::vector<int> levels = background_levels(some, usual);
    for (auto level = levels.begin(); auto& example : confirm::make_examples(some, gate, conditions, blank)) {
      example.background_weight = std::pow(std::max(*level++, 1), -2);
      examples.push_back(std::move(example));
    }
  };
  const auto add_with_variants = [&](const Events& some) {
    add(some);
    add(crowded(some, random));
    if (settings.hard_cases)
      add(hard_cases(some, gate.chamber(), conditions, settings.columns, some.size() / events_for_a_case,
                     random));
  };
  add_with_variants(events);
  if (settings.mirror.value_or(events.size() < ample_events))
    add_with_variants(mirrored(events, gate.chamber()));
  return examples;
}

}  // namespace

GoalSettings gate_goals(const GoalSettings& goals, std::optional<double> gate_share, double allowed_in) {
  // A looser gate only costs time. A tighter one than this costs rejection, and tracks unlike the sample's.
  constexpr double usual_share = 0.35;
  constexpr double most_loss = 0.0035;
  const double share =
      gate_share.value_or(std::min(usual_share, most_loss / std::max(1 - goals.retention, most_loss)));
  const auto for_gate = [&](double retention) {
    return std::lerp(allowed_in, std::min(retention, allowed_in), share);
  };
  // The threshold makes up for a gate that misses its goal, so the gate needs no margin.
  GoalSettings gate{for_gate(goals.retention), 0, for_gate(goals.usual_floor()), goals.pt_floors};
  for (auto& [from, retention] : gate.pt_floors) retention = for_gate(retention);
  return gate;
}

ConfirmProgress fit_network(const Library& gate, const Sample& sample, const Conditions& conditions,
                            const GoalSettings& goal_settings, const ConfirmSettings& settings,
                            std::uint64_t seed, const std::function<void(const ConfirmProgress&)>& report) {
  const Chamber& chamber = gate.chamber();
  const Network blank = confirm::blank_network(chamber, sample.training, settings.columns);
  Random random(seed, 3);
  confirm::Learner learner(blank, examples_of(sample.training, gate, conditions, blank, settings, random),
                           weight_decay(sample.training.size()), seed);
  const int steps = settings.steps.value_or(
      std::clamp<std::size_t>(2 * sample.training.size(), fewest_default_steps, most_default_steps));

  Scorer score(chamber, conditions);
  Goals goals(goal_settings, chamber.superlayers().size());
  const Events none{.columns = sample.training.columns};
  const Events cases = settings.hard_cases
                           ? hard_cases_to_judge(sample.held_out, chamber, conditions, settings.columns)
                           : none;
  for (int step = 0;;) {
    const Weights weights = goals.weights();
    const int round_steps = std::min((steps + rounds - 1) / rounds, steps - step);
    double loss = 0;
    for (int i = 0; i < round_steps; ++i) loss += learner.step(weights, learning_rate(step++, steps));

    // The last round's threshold goes into the library, so it must also hold for the training events and
    // meet the hard cases' floors. In earlier rounds, a kind of case under its floor gets more weight
    // instead.
    const bool last = step == steps;
    const Library library = gate.with_network(learner.network());
    const ScoredHits at_risk = score.signal_scores(library, cases);
    Tuned tuned = tune_threshold(
        library, sample.held_out, last ? sample.training : none, score, goal_settings.retention,
        goal_settings.margin,
        last ? highest_threshold_for_floors(at_risk, goal_settings.retention) : network::max_score);
    Standing standing = goals.judge(score(tuned.library, sample.training), tuned.held_out,
                                    at_risk.at(tuned.library.network()->threshold));
    standing.assured_retention = tuned.assured_retention;
    standing.retention_met = tuned.assured_retention >= goal_settings.retention;
    goals.steer(standing, 1);
    ConfirmProgress progress{step, steps, loss / round_steps, std::move(tuned), std::move(standing)};
    report(progress);
    if (last) return progress;
  }
}

}  // namespace mdctrig::train
