#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "mdctrig/network/reference.hpp"
#include "tests/support/random_cases.hpp"
#include "tests/support/simulated_events.hpp"
#include "trainer/augment.hpp"
#include "trainer/conditioned.hpp"
#include "trainer/confirm/fit.hpp"
#include "trainer/confirm/learner.hpp"

namespace mdctrig::train::confirm {
namespace {

constexpr std::uint16_t measured = content::tdc | content::adc;

/// It keeps every hit.
Library open_gate(const Chamber& chamber) {
  std::vector<Template> templates(max_rows);
  for (int row = 0; row < max_rows; ++row) templates[row] = {cell_bit(row, 0), cell_bit(row, 0)};
  return {chamber, templates};
}

Events simulated(int count) {
  Events events{.columns = measured};
  testing::simulate_into(events, count, {.channels = {"mix"}});
  return events;
}

Weights even_weights() {
  ByLabel<float> weights;
  weights.fill(1);
  return {max_superlayers, weights};
}

TEST(Pass, ScoresExactlyAsTheReferenceDoes) {
  testing::RandomCases random(1);
  for (const int largest : {3, 10, 30, 63, 127}) {
    const Chamber chamber = random.chamber();
    const testing::Event wires = random.event(chamber, 4);
    std::vector<Hit> hits;
    std::vector<network::GatedHit> gated;
    for (const Wire wire : wires) {
      hits.push_back({.wire = wire, .tdc = random.between(0, 999), .adc = random.between(0, 999)});
      gated.push_back({wire, hits.back().tdc, hits.back().adc});
    }
    Events events{.columns = measured};
    events.add(hits);
    const Network blank = blank_network(chamber, events, largest == 10 ? content::adc : measured);

    Values values = Model(dimensions_of(blank), 0, 1).values();
    for (std::size_t part = 0; part < part::count; ++part) {
      const int limit = part <= part::bins ? largest : std::min(largest, network::max_weight);
      for (float& value : values[part]) value = random.between(-limit, limit);
    }
    Pass pass(blank);
    pass.start(values);
    const auto scores = pass.forward(make_examples(events, open_gate(chamber), {}, blank).front(), 0);
    EXPECT_EQ(std::vector<std::int32_t>(scores.begin(), scores.end()),
              network::reference_scores(network_with(values, blank), chamber, wires, gated));
  }
}

TEST(Pass, GradientPredictsTheLossOfAStepInEachPart) {
  const Events events = simulated(20);
  const Network blank = blank_network(stcf_chamber(), events, measured);
  const std::vector<Example> examples = make_examples(events, open_gate(stcf_chamber()), {}, blank);
  Pass pass(blank);
  const auto loss_at = [&](const Values& values) {
    pass.start(values);
    double loss = 0;
    for (const Example& event : examples) {
      pass.forward(event, 0);
      loss += pass.backward(even_weights());
    }
    return loss;
  };

  const Values start = Model(dimensions_of(blank), 0, 1).values();
  loss_at(start);
  const Values gradient = pass.gradient();
  for (std::size_t part = 0; part < part::count; ++part) {
    // Small enough to be linear, and large enough for rounding to average out.
    const float size = part == part::context_biases || part == part::evidence_biases ? 16 : 0.125;
    Values up = start;
    Values down = start;
    double predicted = 0;
    for (std::size_t i = 0; i < start[part].size(); ++i) {
      const float step = std::copysign(size, gradient[part][i]);
      up[part][i] += step;
      down[part][i] -= step;
      predicted += 2 * step * gradient[part][i];
    }
    EXPECT_NEAR((loss_at(up) - loss_at(down)) / predicted, 1, 0.15) << "part " << part;
  }
}

TEST(Examples, SeeWhatTheConditionsLeaveAndPresume) {
  const Wire dead = make_wire(1, 5);
  Events events{.columns = content::tdc};
  events.add(std::vector<Hit>{{.wire = make_wire(0, 5), .track = 1},
                              {.wire = make_wire(2, 5)},
                              {.wire = make_wire(3, 5), .tdc = 900},
                              {.wire = make_wire(4, 5)}});
  const Conditions conditions{.noisy = {make_wire(4, 5)}, .dead = {dead}, .tdc_max = 500};

  const Chamber& chamber = stcf_chamber();
  const Example example = make_examples(events, open_gate(chamber), conditions, Network(chamber)).front();
  ASSERT_EQ(example.hits.size(), 2);
  EXPECT_EQ(example.hits[0].patterns[network::column_reach], 0b111);

  const Events searched = conditioned(events, chamber, conditions);
  EXPECT_EQ(searched.wires, (std::vector{make_wire(0, 5), make_wire(2, 5), dead}));
  EXPECT_EQ(searched.labels, (std::vector{unknown_pt, background, ignored}));
}

TEST(Augment, MirrorsAllSuperlayersInOnePlane) {
  constexpr double cell = 2 * std::numbers::pi / 100;
  const Chamber chamber("turned", {{0, 100, 100, 0, 0, -1, 1},
                                   {0, 100, 110, cell / 2, 0, -1, 1},
                                   {1, 100, 120, 7.5 * cell, 0, -1, 1},
                                   {1, 100, 130, 7 * cell, 0, -1, 1}});
  Events events;
  events.add(std::vector<Hit>{{make_wire(0, 0)}, {make_wire(1, 3)}, {make_wire(2, 99)}, {make_wire(3, 40)}});
  const Events image = mirrored(events, chamber);
  ASSERT_EQ(image.wires.size(), 4);
  for (int hit = 0; hit < 4; ++hit)
    EXPECT_NEAR(std::cos(chamber.azimuth(events.wires[hit]) + chamber.azimuth(image.wires[hit])), 1, 1e-9);

  EXPECT_EQ(
      mirrored(Events(), Chamber("uneven", {{0, 40, 100, 0, 0, -1, 1}, {0, 44, 110, 0, 0, -1, 1}})).size(),
      0);
}

TEST(Augment, CrowdsAnEventWithBackgroundOnly) {
  const Events events = simulated(40);
  Random random(1, 0);
  const Events busy = crowded(events, random);
  const Events quiet = thinned(events, 10);
  ASSERT_EQ(busy.size(), 10);
  EXPECT_EQ(std::ranges::count_if(busy.labels, is_signal), std::ranges::count_if(quiet.labels, is_signal));
  EXPECT_NEAR(
      1.0 * std::ranges::count(busy.labels, background) / std::ranges::count(quiet.labels, background), 2.8,
      0.4);
}

TEST(GateGoals, TakeAShareOfWhatTheConditionsLeave) {
  const GoalSettings gate = gate_goals({.retention = 0.95, .pt_floors = {{150, 0.999}}}, 0.25, 0.99);
  EXPECT_DOUBLE_EQ(gate.retention, 0.98);
  EXPECT_DOUBLE_EQ(gate.usual_floor(), 0.955);
  EXPECT_DOUBLE_EQ(gate.pt_floors[0].second, 0.99);
  EXPECT_DOUBLE_EQ(gate_goals({.retention = 0.9}, {}, 1).retention, 0.9965);
  EXPECT_DOUBLE_EQ(gate_goals({.retention = 0.999}, {}, 1).retention, 0.99965);
}

}  // namespace
}  // namespace mdctrig::train::confirm
