#include "trainer/refine/refine.hpp"

#include <algorithm>
#include <cmath>

#include "mdctrig/library/redundancy.hpp"
#include "mdctrig/training/hard_cases.hpp"
#include "trainer/augment.hpp"
#include "trainer/conditioned.hpp"
#include "trainer/refine/search.hpp"

namespace mdctrig::train {
namespace {

/// Past this many signal hits, copies of the events gain nothing.
constexpr std::ptrdiff_t ample_signal = 2'000'000;
/// The search gets one event of each kind of hard case for this many events of the sample.
constexpr std::size_t events_for_a_searched_case = 48;

struct Stage {
  std::string_view name;
  int rounds;
  /// How fast the weights are steered. A stage that can change more responds more strongly to them.
  double pace;
  bool starts_relaxed;
  std::function<void()> move;
};

}  // namespace

Round refine(std::span<const Template> start, const Sample& sample, const Chamber& chamber,
             const Conditions& conditions, std::size_t count, const RefineSettings& settings,
             std::uint64_t seed, unsigned threads, const std::function<void(const Round&)>& report) {
  Scorer score(chamber, conditions);
  Goals goals(settings.goals, chamber.superlayers().size());
  Random random(seed, 1);
  const int copies = settings.copies.value_or(
      std::ranges::count_if(sample.training.labels, is_signal) < ample_signal ? 2 : 1);
  Events searched = sample.training;
  if (settings.hard_cases) {
    const Events cases =
        hard_cases(searched, chamber, conditions, 0, searched.size() / events_for_a_searched_case, random);
    for (std::size_t event = 0; event < cases.size(); ++event) searched.add(cases, event, searched.size());
  }
  Objective objective(augmented(conditioned(searched, chamber, conditions), chamber, copies, random), chamber,
                      threads);
  Search search(objective, start, settings.min_trigger, random);

  const auto exchange = [&] {
    const auto extra = static_cast<std::size_t>(std::ceil(settings.turnover * count)) + 2;
    search.grow(extra + std::min(count - search.size(), 2 * extra));
    search.edit_triggers();
    search.prune(count, settings.template_price * goals.signal_weight());
  };
  Round round{};
  std::optional<Round> best;
  int misses = 0;  // Rounds in a row that fell short of the retention.
  const auto settle = [&] {
    // Recoveries alone may be unable to reach the retention, and the last round that met it may be far
    // looser. So after two misses the triggers are edited too.
    if (round.stage == "settling" && misses >= 2) search.edit_triggers();
    search.refit_recoveries();
  };
  const std::array<Stage, 4> stages{{
      {"recoveries", 2, 0, false, [&] { search.refit_recoveries(); }},
      {"triggers", 3, 1, false, [&] { search.edit_triggers(); }},
      // Several tight triggers often do better than one loose trigger. But while the loose one keeps their
      // signal they gain nothing, so no single move replaces it. This stage therefore starts at a low signal
      // weight, where a loose trigger does not pay and the tight ones come first.
      {"exchange", settings.rounds, 1.3, true, exchange},
      {"settling", 6, 3, false, settle},
  }};

  for (const Stage& stage : stages) round.of += stage.rounds;
  for (const Stage& stage : stages) {
    if (stage.starts_relaxed) goals.relax();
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
      misses = round.standing.retention_met ? 0 : misses + 1;
      report(round);
      if (!best || round.standing.better_than(best->standing)) best = round;
      goals.steer(round.standing, stage.pace);
    }
  }
  return *best;
}

}  // namespace mdctrig::train
