#include "mdctrig/training/hard_cases.hpp"

#include <algorithm>

#include "mdctrig/training/hard_cases/draft.hpp"

namespace mdctrig::train {
namespace {

using namespace hard;

struct Recipe {
  HardCaseKind kind;
  void (*make)(Draft&);
  std::uint16_t column = 0;  ///< The column that the recipe changes, if any.
};

/// The kinds of case, in the order of their labels. A higher weight keeps more of a kind's hits, and rejects
/// less background. Short tracks have the lowest floors, since slow ones look like the arcs of the
/// background.
constexpr std::array<Recipe, hard_case_kinds> recipes{{
    {{"tracks that end early", 2.5, 7}, end_tracks_early},
    {{"tracks that start late", 0.7, 7}, start_tracks_late},
    {{"tracks in one superlayer", 0.4, 12}, leave_one_superlayer},
    {{"pairs from a decay", 2.2, 7}, make_decay_pairs},
    {{"beside a blank superlayer", 1.4, 3}, blank_a_superlayer},
    {{"beside a blank board", 0.5, 5}, blank_boards},
    {{"on a board that fires whole", 6, 3}, fire_boards},
    {{"shifted times", 5, 3}, shift_times, content::tdc},
    {{"stretched times", 0.5, 3}, stretch_times, content::tdc},
    {{"times with a late tail", 1, 3}, delay_some_times, content::tdc},
    {{"another gain", 1, 3}, change_the_gain, content::adc},
}};

/// The spread has no width if the events have no `tdc`.
Spread spread_of_signal_times(const Events& events) {
  constexpr std::size_t enough = 100'000;
  std::vector<std::int32_t> times;
  for (std::size_t hit = 0; hit < events.tdc.size(); hit += 1 + events.tdc.size() / enough)
    if (is_signal(events.labels[hit])) times.push_back(events.tdc[hit]);
  if (times.empty()) return {};
  std::ranges::sort(times);
  const std::size_t tail = times.size() / 20;
  return {1.0 * times[tail], 1.0 * times[times.size() - 1 - tail]};
}

void load(const Events& events, std::size_t event, std::vector<DraftHit>& hits) {
  hits.clear();
  for (std::size_t i = events.hit_begin[event]; i < events.hit_begin[event + 1]; ++i) {
    hits.push_back({events.wires[i], events.labels[i], events.tracks[i],
                    events.columns & content::tdc ? events.tdc[i] : 0,
                    events.columns & content::adc ? events.adc[i] : 0});
  }
}

void store(std::vector<DraftHit>& hits, const Conditions& conditions, Events& events) {
  // A wire gives one hit, which is signal if any of the hits on the wire is.
  std::ranges::stable_sort(hits, {}, [](const DraftHit& hit) { return std::pair(hit.wire, hit.label); });
  hits.erase(std::ranges::unique(hits, {}, &DraftHit::wire).begin(), hits.end());
  for (const DraftHit& hit : hits) {
    events.wires.push_back(hit.wire);
    events.labels.push_back(conditions.masks(hit.wire) || !conditions.in_time(hit.tdc) ? ignored : hit.label);
    events.tracks.push_back(hit.track);
    if (events.columns & content::tdc) events.tdc.push_back(hit.tdc);
    if (events.columns & content::adc) events.adc.push_back(hit.adc);
  }
}

}  // namespace

const HardCaseKind& hard_case_kind(Label label) { return recipes.at(label - first_hard_case).kind; }

Events hard_cases(const Events& events, const Chamber& chamber, const Conditions& conditions,
                  std::uint16_t columns, std::size_t each, Random& random) {
  Events cases{.columns = events.columns};
  if (events.size() == 0) return cases;
  Draft draft{chamber, spread_of_signal_times(events), random};
  for (Label label = first_hard_case; const Recipe& recipe : recipes) {
    draft.at_risk = label++;
    if ((recipe.column & ~columns) != 0) continue;
    for (std::size_t i = 0; i < each; ++i) {
      load(events, random.below(static_cast<int>(events.size())), draft.hits);
      recipe.make(draft);
      store(draft.hits, conditions, cases);
      cases.end_event(draft.at_risk - first_hard_case);
    }
  }
  return cases;
}

}  // namespace mdctrig::train
