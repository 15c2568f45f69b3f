#include <gtest/gtest.h>

#include <numeric>
#include <set>

#include "mdctrig/retention/shared_background.hpp"
#include "mdctrig/simulation/simulation.hpp"
#include "mdctrig/training/overlapping_backgrounds.hpp"
#include "mdctrig/training/score.hpp"

namespace mdctrig {
namespace {

/// As with slow tracks, one event in fifty holds most of the loss, which is 1% in all.
std::vector<Count> skewed_draws(int events, Random& random) {
  std::vector<Count> draws(events);
  for (Count& draw : draws) draw = {200, 200 - random.exponential(random.chance(0.02) ? 75.5 : 0.5)};
  return draws;
}

TEST(AssuredRetention, HoldsForSkewedLossesWhereANormalMarginDoesNot) {
  Random random(1, 0);
  constexpr int trials = 1000;
  int broken = 0;
  int broken_by_normal_margin = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const auto held_out = skewed_draws(100, random);
    broken += assured_retention(held_out, skewed_draws(400, random)) > 0.99 ? 1 : 0;
    broken_by_normal_margin +=
        total_of(held_out).lost_fraction() + default_margin * share_kept(held_out).error < 0.01 ? 1 : 0;
  }
  EXPECT_LE(broken, trials / 100);
  EXPECT_GT(broken_by_normal_margin, trials / 10);
}

TEST(AssuredRetention, ComesCloseOnManyEventsAndPromisesLittleOnFew) {
  Random random(2, 0);
  EXPECT_NEAR(assured_retention(skewed_draws(100'000, random)), 0.9894, 0.0006);
  EXPECT_EQ(assured_retention(std::vector<Count>(1, {200, 200})), 0);
  EXPECT_LT(assured_retention(std::vector<Count>(5, {200, 200})), 0.95);
  EXPECT_EQ(assured_retention(std::vector<Count>(100'000, {200, 0})), 0);
}

TEST(SharedBackground, FindsRecordedEventsUnderTracksAndNoOthersAmongNoisyWires) {
  const Chamber& chamber = stcf_chamber();
  const Simulation recorder(chamber, {.channels = {"none"}, .seed = 5});
  const Simulation overlay(chamber, {.channels = {"mix"}, .background = 0});
  constexpr int stock = 300;
  Readout readout;
  Random random(3, 0);
  std::vector<Hit> noisy(100);
  for (Hit& hit : noisy) hit.wire = make_wire(random.below(48), random.below(128));

  SharedBackground backgrounds;
  FrameBuilder builder({.content = content::track});
  for (int event = 0; event < 4 * stock; ++event) {
    std::vector<Hit> recorded;
    std::vector<Hit> hits;
    recorder.make_event(event % stock, noisy, readout, recorded);
    overlay.make_event(event, recorded, readout, hits);
    Bytes bytes;
    builder.add(0, event, 0, hits, bytes);
    builder.flush(bytes);
    ASSERT_EQ(backgrounds.first_with({view_frame(bytes), 0, chamber.wire_count()}, event), event % stock)
        << event;
  }
  EXPECT_EQ(backgrounds.repeats(), 3 * stock);
}

/// The names that events get, of which each mixes some of a stock of recorded backgrounds.
std::vector<std::uint64_t> names_of_mixtures(const std::vector<std::vector<int>>& mixtures,
                                             std::size_t most_hits) {
  const Chamber& chamber = stcf_chamber();
  const Simulation recorder(chamber, {.channels = {"none"}, .seed = 5});
  Readout readout;
  train::Events events;
  for (const std::vector<int>& mixture : mixtures) {
    std::vector<Hit> hits;
    for (const int recorded : mixture) {
      std::vector<Hit> own;
      recorder.make_event(recorded, {}, readout, own);
      for (std::size_t i = 0; i < std::min(own.size(), most_hits); ++i)
        hits.push_back(own[i * own.size() / std::min(own.size(), most_hits)]);
    }
    events.add(hits);
  }
  std::vector<std::uint64_t> names(mixtures.size());
  std::ranges::iota(names, 0);
  train::join_overlapping_backgrounds(events, chamber.wire_count(), names);
  return names;
}

TEST(OverlappingBackgrounds, JoinsARecordedEventWithTheMixturesThatContainIt) {
  std::vector<std::vector<int>> mixtures;
  for (int first = 0; first < 900; first += 3)
    mixtures.append_range(
        std::vector<std::vector<int>>{{first}, {first + 1}, {first + 2}, {first, first + 1, first + 2}});
  const auto names = names_of_mixtures(mixtures, SIZE_MAX);
  for (std::size_t event = 0; event < names.size(); ++event)
    ASSERT_EQ(names[event], names[event / 4 * 4]) << event;
  EXPECT_EQ(std::set(std::from_range, names).size(), 300);
}

TEST(OverlappingBackgrounds, JoinsSparseOnesAndNoOthers) {
  std::vector<std::vector<int>> mixtures(600);
  for (int event = 0; event < 600; ++event) mixtures[event] = {event % 300};
  const auto names = names_of_mixtures(mixtures, 4);
  for (std::size_t event = 0; event < 300; ++event) ASSERT_EQ(names[event], names[event + 300]) << event;
  EXPECT_EQ(std::set(std::from_range, names).size(), 300);
}

TEST(Scorer, AppliesConditionsButNoPrescale) {
  train::Events events{.columns = content::tdc};
  events.add(std::vector<Hit>{
      {.wire = 1, .tdc = 10, .track = 1}, {.wire = 2, .tdc = 99, .track = 1}, {.wire = 3, .tdc = 10}});
  const std::vector<Template> keep_first_row{{1, 1}};
  const auto score =
      train::Scorer(stcf_chamber(), {.noisy = {3}, .tdc_max = 50, .prescale = 1})(keep_first_row, events);
  EXPECT_EQ(score.retention(), 0.5);
  EXPECT_EQ(score.rejection(), 1);
}

}  // namespace
}  // namespace mdctrig
