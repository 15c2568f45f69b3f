// What each stage does, on cases worked by hand.
#include "backends.hpp"

namespace mdctrig::testing {
namespace {

using Segments = std::vector<Segment>;

Library stcf(std::vector<Template> templates, Segmenting segmenting = Segmenting::by_window) {
  return {stcf_chamber(), std::move(templates), {}, segmenting};
}

/// Fires on three hits in a column, from the innermost row, and keeps the whole window.
Library upright() { return stcf({{cell_bit(0, 3) | cell_bit(1, 3) | cell_bit(2, 3), ~Mask{0}}}); }
const Event track{make_wire(0, 0), make_wire(9, 9), make_wire(1, 0), make_wire(2, 0), make_wire(3, 1)};

/// Template r keeps each hit of row r.
Library keeping_all() {
  std::vector<Template> templates(6);
  for (int row = 0; row < 6; ++row) templates[row] = {cell_bit(row, 0), cell_bit(row, 0)};
  return stcf(templates, Segmenting::merged);
}

TEST_P(OnEachBackend, ConditionsDropHitsBeforeTheTemplates) {
  EXPECT_EQ(outcome(track, upright(), {.noisy = {track[4]}}).kept, (Event{track[0], track[2], track[3]}));
  EXPECT_EQ(outcome(track, upright(), {.noisy = {track[2]}}).kept, Event{});
  EXPECT_EQ(outcome(track, upright(), {.tdc_min = 0, .tdc_max = 3}).kept,
            (Event{track[0], track[2], track[3]}));
  EXPECT_EQ(outcome(track, upright(), {.tdc_min = 1}).kept, Event{});
}

TEST_P(OnEachBackend, OfTwoHitsOnAWireOnlyTheOneInTimeIsKept) {
  const Event twice{track[0], track[2], track[3], track[0]};
  EXPECT_EQ(outcome(twice, upright(), {.tdc_min = 1}).tdc, (std::vector{1, 2, 3}));
}

TEST_P(OnEachBackend, ADeadWireCountsBetweenTwoRealHitsAndIsNeverOutput) {
  const Outcome bridged = outcome(track, upright(), {.dead = {make_wire(1, 0)}});
  EXPECT_EQ(bridged.kept, (Event{track[0], track[3], track[4]}));
  EXPECT_EQ(bridged.tdc, (std::vector{0, 3, 4}));
  EXPECT_EQ(bridged.segments,
            (Segments{{make_window(0, 125), 0, cell_bit(0, 3) | cell_bit(2, 3) | cell_bit(3, 4)}}));

  const Conditions end{.dead = {make_wire(2, 0)}};
  const Event across{make_wire(0, 0), make_wire(1, 0), make_wire(3, 127)};
  EXPECT_EQ(outcome({make_wire(0, 0), make_wire(1, 0), make_wire(1, 0)}, upright(), end).kept, Event{});
  EXPECT_EQ(outcome(across, upright(), end).kept, across);
  EXPECT_EQ(outcome(across, upright(), {.noisy = {make_wire(3, 127)}, .dead = end.dead}).kept, Event{});
}

TEST_P(OnEachBackend, KeepsWhatAllFiredTemplatesRecoverAndNamesTheLowest) {
  const Mask pair = cell_bit(0, 1) | cell_bit(1, 1);
  const Outcome found = outcome({make_wire(9, 19), make_wire(7, 20), make_wire(8, 21), make_wire(6, 20),
                                 make_wire(8, 22), make_wire(9, 19)},
                                stcf({{pair | cell_bit(5, 5), ~Mask{0}},
                                      {pair, ~Mask{0}, 0b01},
                                      {pair, cell_bit(0, 1) | cell_bit(2, 2)},
                                      {pair, cell_bit(3, 0)}}));
  EXPECT_EQ(found.kept, (Event{make_wire(9, 19), make_wire(8, 21), make_wire(6, 20), make_wire(9, 19)}));
  EXPECT_EQ(found.tdc, (std::vector{0, 2, 3, 5}));
  EXPECT_EQ(found.segments,
            (Segments{{make_window(1, 19), 2, cell_bit(0, 1) | cell_bit(2, 2) | cell_bit(3, 0)}}));
}

TEST_P(OnEachBackend, WindowsWrapAround) {
  const Mask cells = cell_bit(0, 0) | cell_bit(5, 7);
  const Event event{make_wire(42, 351), make_wire(47, 6), make_wire(0, 121), make_wire(5, 0)};
  const Outcome found = outcome(event, stcf({{cells, cells}}));
  EXPECT_EQ(found.kept, event);
  EXPECT_EQ(found.segments, (Segments{{make_window(0, 121), 0, cells}, {make_window(7, 351), 0, cells}}));
}

TEST_P(OnEachBackend, ReportsAWindowThatFiresButRetainsNothing) {
  const Outcome found = outcome({make_wire(0, 3)}, stcf({{cell_bit(0, 0), 0}}));
  EXPECT_EQ(found.kept, Event{});
  EXPECT_EQ(found.segments, (Segments{{make_window(0, 3), 0, 0}}));
}

TEST_P(OnEachBackend, PassesAnEventWithAForeignWireWhole) {
  for (const Wire foreign : {make_wire(0, 128), make_wire(47, 352), make_wire(48, 0), make_wire(63, 1023)}) {
    std::vector<Event> events;
    for (const std::size_t before : {0, 31, 63, 64, 100})
      events.emplace_back(before, make_wire(0, 3)).push_back(foreign);
    const std::vector found = outcomes_of(filtered(frames_of(events), keeping_all(), {.tdc_max = -1}));
    for (std::size_t event = 0; event < events.size(); ++event) {
      EXPECT_EQ(found.at(event).flags & flag::whole, flag::unjudged);
      EXPECT_EQ(found[event].kept, events[event]);
      EXPECT_EQ(found[event].segments, Segments{});
    }
  }
}

/// Each hit of layer 0 adds 32 to its sector, which lifts the hits of the superlayer above to a score of 32.
Network lifting_network() {
  Network network(stcf_chamber());
  network.layers[0][0] = 32;
  network.superlayers[1].context.weights[0][network::pooled_reach * network::pooled_features] = 32;
  network.superlayers[1].evidence.weights[0][(3 + network::context_reach) * network::width] = 32;
  network.score_weights[0] = 1;
  return network;
}

TEST_P(OnEachBackend, TheNetworkKeepsWhatReachesItsThreshold) {
  const Event event{make_wire(0, 1), make_wire(6, 1), make_wire(6, 80)};
  const Library library = keeping_all().with_network(lifting_network());
  EXPECT_EQ(outcome(event, library.with_threshold(0)).kept, event);
  EXPECT_EQ(outcome(event, library.with_threshold(32)).kept, Event{event[1]});
  EXPECT_EQ(outcome(event, library.with_threshold(32)).segments, (Segments{{make_window(1, 1), 0, 1}}));
  EXPECT_EQ(outcome(event, library.with_threshold(33)).kept, Event{});
  EXPECT_EQ(outcome(event, library.with_threshold(32), {.noisy = {event[0]}}).kept, Event{});
}

TEST_P(OnEachBackend, AVerdictNamesTheStageThatDroppedAHitAndGivesItsScore) {
  // The one template sees row 0 only.
  const Library gate(stcf_chamber(), {{cell_bit(0, 0), cell_bit(0, 0)}});
  const Wire noisy = make_wire(12, 5);
  const std::vector<Event> events{{make_wire(0, 1), make_wire(6, 1), make_wire(7, 1), noisy, make_wire(6, 2)},
                                  {},
                                  {make_wire(63, 0), 1},
                                  {1}};
  const Conditions conditions{.noisy = {noisy}, .tdc_max = 3, .prescale = 1};
  EXPECT_EQ(verdicts_of(*backend, frames_of(events), gate.with_network(lifting_network()).with_threshold(20),
                        conditions),
            (std::vector<Verdict>{{Fate::network, 0},
                                  {Fate::kept, 32},
                                  {Fate::templates},
                                  {Fate::conditions},
                                  {Fate::conditions},
                                  {Fate::unjudged},
                                  {Fate::unjudged},
                                  {Fate::network, 0}}));
  EXPECT_EQ(
      verdicts_of(*backend, frames_of(std::span(events).first(1)), gate),
      (std::vector<Verdict>{{Fate::kept}, {Fate::kept}, {Fate::templates}, {Fate::kept}, {Fate::kept}}));
}

TEST_P(OnEachBackend, MergedSegmentsBridgeOneColumnAndAreCutAtEight) {
  const auto segments_of = [&](std::initializer_list<int> columns) {
    Event event;
    for (const int column : columns) event.push_back(make_wire(0, column));
    std::vector<std::pair<int, Mask>> found;
    for (const Segment& segment : outcome(event, keeping_all()).segments)
      found.emplace_back(segment.window, segment.hits);
    return found;
  };
  using Found = std::vector<std::pair<int, Mask>>;
  EXPECT_EQ(segments_of({10, 12, 15}), (Found{{10, 0b101}, {15, 0b1}}));
  EXPECT_EQ(segments_of({10, 11, 13, 15, 17, 19, 20}), (Found{{10, 0b10101011}, {19, 0b11}}));
  EXPECT_EQ(segments_of({127, 1, 4}), (Found{{4, 0b1}, {127, 0b101}}));
  EXPECT_EQ(segments_of({122, 124, 126, 0, 2, 3}), (Found{{2, 0b11}, {122, 0b1010101}}));
}

TEST_P(OnEachBackend, AMergedSegmentNamesTheLowestTemplateOverItsFirstColumn) {
  const Event event{make_wire(1, 125), make_wire(3, 2), make_wire(0, 3), make_wire(4, 50)};
  EXPECT_EQ(outcome(event, keeping_all()).segments,
            (Segments{{make_window(0, 2), 1, cell_bit(3, 0) | cell_bit(0, 1)},
                      {make_window(0, 50), 4, cell_bit(4, 0)},
                      {make_window(0, 125), 1, cell_bit(1, 0)}}));
}

}  // namespace
}  // namespace mdctrig::testing
