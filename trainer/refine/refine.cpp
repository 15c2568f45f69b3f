#include "trainer/refine/refine.hpp"

#include <cmath>

#include "mdctrig/library/redundancy.hpp"
#include "trainer/augment.hpp"
#include "trainer/refine/search.hpp"

namespace mdctrig::train {
namespace {

struct Stage {
  std::string_view name;
  int rounds;
  double pace;  ///< Of the weights. The more a stage can change, the more it answers to them.
  std::function<void()> move;
};

}  // namespace

Round refine(std::span<const Template> start, const Sample& sample, const Chamber& chamber, std::size_t count,
             const RefineSettings& settings, std::uint64_t seed, unsigned threads,
             const std::function<void(const Round&)>& report) {
  Scorer score(chamber);
  Goals goals(settings.goals, chamber.superlayers().size());
  Random random(seed);
  Objective objective(augmented(sample.training, chamber, settings.copies, random), chamber, threads);
  Search search(objective, start, settings.min_trigger, random);

  const auto exchange = [&] {
    const auto extra = static_cast<std::size_t>(std::ceil(settings.turnover * count)) + 2;
    search.grow(extra + std::min(count - search.size(), 2 * extra));
    search.edit_triggers();
    search.prune(count, settings.template_price * goals.signal_weight());
  };
  const std::array<Stage, 4> stages{{
      {"recoveries", 2, 0.5, [&] { search.refit_recoveries(); }},
      {"triggers", 2, 0.5, [&] { search.edit_triggers(); }},
      {"exchange", settings.rounds, 0.8, exchange},
      {"settling", 10, 2, [&] { search.refit_recoveries(); }},
  }};

  Round round{};
  for (const Stage& stage : stages) round.of += stage.rounds;
  std::optional<Round> best;
  for (const Stage& stage : stages) {
    for (int i = 1; i <= stage.rounds; ++i) {
      objective.set_weights(goals.weights(), settings.cell_price * goals.signal_weight());
      stage.move();
      const std::vector<Template> templates = without_redundant(search.templates());
      round = {stage.name,
               round.number + 1,
               round.of,
               i == stage.rounds,
               goals.signal_weight(),
               templates,
               goals.judge(score(templates, sample.training), score(templates, sample.held_out))};
      report(round);
      if (!best || round.standing.better_than(best->standing)) best = round;
      goals.steer(round.standing, stage.pace);
    }
  }
  return *best;
}

}  // namespace mdctrig::train
