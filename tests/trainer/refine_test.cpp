#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "pictures.hpp"
#include "tests/support/random_cases.hpp"
#include "trainer/refine/goals.hpp"

namespace mdctrig::train {
namespace {

/// The search keeps its own account of what a library retains. These hold it to the real matcher's, on random
/// chambers with dense events, where firings overlap and wrap around.
class ObjectiveOnRandomChamber : public ::testing::TestWithParam<int> {
 protected:
  static constexpr float signal_weight = 2;

  ObjectiveOnRandomChamber() {
    ByLabel<float> weights{};
    weights.fill(signal_weight);
    weights[background] = -1;
    objective.set_weights(Weights(chamber.superlayers().size(), weights), 0);
  }

  Events random_events() {
    Events result;
    for (const int percent_lit : {30, 0, 2, 15}) {
      auto wires = cases.event(chamber, percent_lit);
      std::ranges::sort(wires);
      wires.erase(std::ranges::unique(wires).begin(), wires.end());
      std::vector<Hit> hits;
      for (const Wire wire : wires)
        hits.push_back({.wire = wire, .track = cases.between(0, 1), .pt_mev = 100.0F * cases.between(1, 4)});
      result.add(hits, {200, 1000});
    }
    return result;
  }

  Patch random_trigger() {
    return transposed(cell_bit(0, cases.between(0, 3)) | cell_bit(cases.between(0, 1), cases.between(4, 7)));
  }

  double value(const std::vector<Template>& templates) {
    const Score seen = score(templates, events);
    return signal_weight * seen.signal.kept - seen.noise.kept;
  }

  testing::RandomCases cases{static_cast<std::uint64_t>(GetParam())};
  const Chamber chamber = cases.chamber();
  const Events events = random_events();
  Scorer score{chamber};
  Objective objective{events, chamber, 2};
};

TEST_P(ObjectiveOnRandomChamber, GainsAreWhatTheMatcherFinds) {
  std::vector<Template> library;
  std::vector<Pattern> patterns;
  double gained = 0;
  for (int step = 0; step < 8; ++step) {
    if (step % 3 == 2) {
      objective.remove(patterns.front());
      patterns.erase(patterns.begin());
      library.erase(library.begin());
    }
    const Patch trigger = random_trigger();
    const Pattern pattern = objective.complete({&trigger, 1}, 1).front();
    const double before = value(library);
    library.push_back(pattern.to_template());
    ASSERT_EQ(value(library) - before, pattern.gain) << "step " << step;
    objective.add(patterns.emplace_back(pattern));
    gained += pattern.gain;
  }
  EXPECT_GT(gained, 0);
}

TEST_P(ObjectiveOnRandomChamber, AnyRecoveryOfARowGainsWhatTheMatcherFinds) {
  Strip strip(events, chamber, 0);
  ByLabel<float> weights{};
  weights[background] = 1;
  strip.set_weights(weights);
  const Patch trigger = random_trigger();
  RecoveryGains gains;
  strip.recovery_gains(trigger, gains);
  for (int trial = 0; trial < 8; ++trial) {
    const int row = cases.between(0, chamber.superlayers()[0].rows - 1);
    const Mask cells = cases.between(0, 255);
    const Template one{transposed(trigger), cells << 8 * row, 1};
    EXPECT_EQ(gains[cells][row], score({&one, 1}, events).noise.kept);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, ObjectiveOnRandomChamber, ::testing::Range(1, 7));

TEST(Objective, FindsTheCellThatTellsSignalFromBackground) {
  Events events;
  for (int event = 0; event < 20; ++event)
    events.add(std::vector<Hit>{{make_wire(0, 9), 0, 0, 1},
                                {make_wire(1, 9), 0, 0, 1},
                                {make_wire(2, 10), 0, 0, 1},
                                {make_wire(0, 50)},
                                {make_wire(1, 50)},
                                {make_wire(2, 49)}});
  Objective objective(events, stcf_chamber(), 1);
  objective.set_weights(Goals({.retention = 0.95}, 8).weights(), 0);
  const Patch base = transposed(picture({"...#", "...#"}));
  EXPECT_EQ(transposed(objective.extend({&base, 1}, 1, 1).at(0)), picture({"...#", "...#", "....#"}));
}

TEST(Scorer, TakesEventsAsTheIndependentDraws) {
  // Half of the events keep all of their hits and half none, so the error is that of 400 coins, not of 2400.
  Events events;
  for (int event = 0; event < 400; ++event) {
    std::array<Hit, 6> hits{};
    for (int layer = 0; layer < 6; ++layer)
      hits[layer] = {.wire = make_wire(layer, event % 2 * layer), .track = 1};
    events.add(hits);
  }
  const Mask column = picture({"#", "#", "#", "#", "#", "#"});
  const Score score = Scorer(stcf_chamber())(std::vector<Template>{{column, column}}, events);
  EXPECT_EQ(score.retention(), 0.5);
  EXPECT_NEAR(share_kept(score.signal_draws).error, 0.5 / std::sqrt(400), 0.0005);
}

Score score_with(double retention, double inner_retention = 1) {
  return {.signal = {1e6, 1e6 * retention},
          .signal_by_superlayer = {{1e4, 1e4 * inner_retention}, {1e4, 1e4}},
          .signal_draws = std::vector<Count>(1000, {1e3, 1e3 * retention})};
}

TEST(Goals, NeedTheMarginOnTheWorseOfTheTwoSamples) {
  const Goals goals({.retention = 0.99}, 2);
  EXPECT_TRUE(goals.judge(score_with(0.995), score_with(0.9902)).retention_met);
  EXPECT_FALSE(goals.judge(score_with(0.995), score_with(0.99001)).retention_met);
  EXPECT_FALSE(goals.judge(score_with(0.99001), score_with(0.995)).retention_met);
}

TEST(Goals, NameAndFavourASuperlayerUnderItsFloor) {
  Goals goals({.retention = 0.99}, 2);
  const Standing standing = goals.judge(score_with(0.993, 0.95), score_with(0.993, 0.95));
  EXPECT_EQ(standing.missed_floors,
            std::vector<std::string>{"superlayer 0 keeps 95.00%, under its floor of 97.00%"});
  goals.steer(standing, 1);
  EXPECT_GT(goals.weights()[0][unknown_pt], 1.5 * goals.weights()[1][unknown_pt]);
}

}  // namespace
}  // namespace mdctrig::train
