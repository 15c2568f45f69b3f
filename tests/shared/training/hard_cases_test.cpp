#include "mdctrig/training/hard_cases.hpp"

#include <gtest/gtest.h>

#include <ranges>
#include <set>

#include "mdctrig/library/library_file.hpp"
#include "mdctrig/training/hard_case_floors.hpp"
#include "tests/support/simulated_events.hpp"

namespace mdctrig::train {
namespace {

constexpr std::uint16_t both_columns = content::tdc | content::adc;
constexpr std::size_t each = 40;

Events muons(int count, const TdcUnit& unit = {}) {
  Events events{.columns = both_columns};
  testing::simulate_into(events, count,
                         {.channels = {"muon"}, .gun = {.pt_min = 300}, .electronics = {.tdc = unit}});
  return events;
}

Events cases_of(const Events& events, std::uint16_t columns = both_columns,
                const Conditions& conditions = {}) {
  Random random(1, 0);
  return hard_cases(events, stcf_chamber(), conditions, columns, each, random);
}

/// The indices of the hits of each case of one kind.
std::vector<std::vector<std::size_t>> hits_by_case(const Events& cases, std::string_view kind) {
  std::vector<std::vector<std::size_t>> hits;
  for (std::size_t event = 0; event < cases.size(); ++event)
    if (hard_case_kind(first_hard_case + cases.draws[event]).name == kind)
      hits.emplace_back(std::from_range,
                        std::views::iota(cases.hit_begin[event], cases.hit_begin[event + 1]));
  EXPECT_EQ(hits.size(), each) << kind;
  return hits;
}

TEST(HardCases, EveryKindPutsHitsAtRiskAndHitsNoWireTwice) {
  const Events cases = cases_of(muons(50));
  for (Label label = first_hard_case; is_signal(label); ++label)
    EXPECT_GT(std::ranges::count(cases.labels, label), each) << hard_case_kind(label).name;
  for (std::size_t event = 0; event < cases.size(); ++event)
    ASSERT_EQ(std::set(std::from_range, cases.wires_of(event)).size(), cases.wires_of(event).size());
}

TEST(HardCases, OnlyColumnsThatTheNetworkReadsAreChanged) {
  const auto has = [events = muons(10)](std::uint16_t columns, std::string_view kind) {
    return std::ranges::any_of(cases_of(events, columns).draws, [&](std::uint32_t draw) {
      return hard_case_kind(first_hard_case + draw).name == kind;
    });
  };
  EXPECT_FALSE(has(0, "shifted times"));
  EXPECT_TRUE(has(content::tdc, "shifted times"));
  EXPECT_FALSE(has(content::tdc, "another gain"));
}

TEST(HardCases, ATrackIsCutAtTheEndThatItsKindNames) {
  const Events cases = cases_of(muons(50));
  const auto tracks_in = [&](std::string_view kind, int layer) {
    return std::ranges::count_if(hits_by_case(cases, kind) | std::views::join, [&](std::size_t hit) {
      return is_signal(cases.labels[hit]) && layer_of(cases.wires[hit]) == layer;
    });
  };
  EXPECT_GT(tracks_in("tracks that end early", 1), each / 2);
  EXPECT_EQ(tracks_in("tracks that end early", 47), 0);
  EXPECT_EQ(tracks_in("tracks that start late", 0), 0);
  EXPECT_GT(tracks_in("tracks that start late", 46), each / 3);
}

TEST(HardCases, ABlankSuperlayerHasNoHitAndItsNeighboursAreAtRisk) {
  const Events cases = cases_of(muons(50));
  for (const auto& hits : hits_by_case(cases, "beside a blank superlayer")) {
    std::set<int> blank(std::from_range, std::views::iota(0, 8));
    for (const std::size_t hit : hits) blank.erase(stcf_chamber().cell(cases.wires[hit]).superlayer);
    ASSERT_FALSE(blank.empty());
    for (const std::size_t hit : hits) {
      if (cases.labels[hit] < first_hard_case || !is_signal(cases.labels[hit])) continue;
      const int superlayer = stcf_chamber().cell(cases.wires[hit]).superlayer;
      EXPECT_TRUE(blank.contains(superlayer - 1) || blank.contains(superlayer + 1));
    }
  }
}

TEST(HardCases, TimesAreShiftedAlikeInAnyUnit) {
  const auto spread_in_ns = [](const TdcUnit& unit) {
    const Events cases = cases_of(muons(50, unit));
    std::set<std::int32_t> times;
    for (const std::size_t hit : hits_by_case(cases, "shifted times") | std::views::join)
      if (is_signal(cases.labels[hit])) times.insert(cases.tdc[hit]);
    return (*times.rbegin() - *times.begin()) / unit.per_ns;
  };
  EXPECT_GT(spread_in_ns({}), 800);  // The drift itself spans some 300 ns.
  EXPECT_NEAR(spread_in_ns({50'000, 10}) / spread_in_ns({}), 1, 0.02);
}

TEST(HardCases, HitsThatTheConditionsDropAreNotAtRisk) {
  Conditions conditions;
  for (int wire = 0; wire < stcf_chamber().layers()[3].wires; ++wire)
    conditions.noisy.push_back(make_wire(3, wire));
  const Events cases = cases_of(muons(50), both_columns, conditions);
  std::set<Label> labels;
  for (const auto [wire, label] : std::views::zip(cases.wires, cases.labels))
    if (layer_of(wire) == 3) labels.insert(label);
  EXPECT_EQ(labels, std::set{ignored});
}

TEST(HardCaseFloors, LowerTheThresholdOfALibraryThatLosesShortTracks) {
  const Library library = load_library(STORED_FILES "/release-1.1/stcf.tpl");
  const Events cases = hard_cases_to_judge(muons(200), stcf_chamber(), {}, 0);
  const ScoredHits at_risk = Scorer(stcf_chamber()).signal_scores(library, cases);
  const auto summary_at = [&](std::int32_t threshold) {
    return describe_hard_cases(at_risk.at(threshold), 0.97);
  };
  const std::int32_t highest = highest_threshold_for_floors(at_risk, 0.97);
  EXPECT_LT(highest, library.network()->threshold);
  EXPECT_FALSE(summary_at(highest).contains("under its floor")) << summary_at(highest);
  EXPECT_TRUE(summary_at(highest + 1).contains("under its floor")) << summary_at(highest + 1);
}

}  // namespace
}  // namespace mdctrig::train
