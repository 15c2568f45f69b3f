#include "mdctrig/filter/filter.hpp"

#include "mdctrig/match/outcome.hpp"
#include "tests/support/frames.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

Bytes filtered(ByteView input, const Library& library, const Conditions& conditions = {},
               Forward forward = Forward::both) {
  const auto backend = cpu_backend();
  Bytes output;
  Filter(*backend, library.chamber(), forward)
      .run(Rule(*backend, library, conditions), views_of(input), output);
  for_each_frame(output, [](const Frame& frame) {
    EXPECT_EQ(check_frame(frame.bytes, max_output_frame_bytes), FrameFault::none);
  });
  return output;
}

/// Fires on three hits in a column, from the innermost row, and keeps the whole window.
Library upright() { return {stcf_chamber(), {{cell_bit(0, 3) | cell_bit(1, 3) | cell_bit(2, 3), ~Mask{0}}}}; }
const Event track{make_wire(0, 0), make_wire(9, 9), make_wire(1, 0), make_wire(2, 0), make_wire(3, 1)};

Event kept_of(const Event& event, const Conditions& conditions) {
  return copy_of(view_frame(filtered(frames_of(std::span(&event, 1)), upright(), conditions)).wires);
}

TEST(Filter, GivesEachFrameItsOwnWithAllEventsAndTheirColumns) {
  RandomCases random(0);
  // So eager that frames are split between passes, and so many events that they take two batches.
  const Library library = random.library(stcf_chamber(), 40, 2);
  std::vector<Event> kinds, events;
  for (const int percent : {0, 1, 5, 9}) kinds.push_back(random.event(stcf_chamber(), percent));
  for (int event = 0; event < 1500; ++event) events.push_back(kinds[event % 4]);
  const auto expected = outcomes(*reference_backend(), library, kinds);
  const Bytes input = frames_of(events, 300);

  for (const Conditions& conditions : {Conditions(), Conditions{.tdc_min = -1}}) {
    const Bytes output = filtered(input, library, conditions);
    ASSERT_EQ(views_of(output).size(), 5);
    std::size_t number = 0, segments = 0;
    for (const Frame& frame : views_of(output)) {
      EXPECT_EQ(std::tie(frame.header.source, frame.header.sequence, frame.header.run), std::tuple(5, 6, 7));
      EXPECT_EQ(frame.header.decision == library.hash(), conditions == Conditions());
      for (std::size_t event = 0; event < frame.header.events; ++event, ++number) {
        const Outcome& outcome = expected[number % 4];
        ASSERT_EQ(std::pair(frame.numbers[event], frame.flags[event]), std::pair(number, 0x100U));
        ASSERT_EQ(copy_of(frame.wires_of(event)), outcome.kept);
        for (std::size_t hit = frame.hit_begin[event]; hit < frame.hit_begin[event + 1]; ++hit)
          ASSERT_TRUE(frame.adc[hit] == frame.wires[hit] &&
                      events[number].at(frame.tdc[hit]) == frame.wires[hit]);
        std::vector<Segment> found;
        for (std::size_t i = frame.segment_begin[event]; i < frame.segment_begin[event + 1]; ++i)
          found.push_back({frame.segment_windows[i], frame.segment_templates[i], frame.segment_hits[i]});
        ASSERT_TRUE(found == outcome.segments);
      }
      segments += frame.header.segments;
    }
    EXPECT_GT(segments, 2 * batch_segments);
  }
}

TEST(Filter, ForwardsOnlyWhatIsAskedButAnUnjudgedEventWhole) {
  const Event foreign{make_wire(0, 0), make_wire(0, 500)};
  const Bytes input = frames_of(std::vector{track, foreign});
  const Bytes only_hits = filtered(input, upright(), {}, Forward::hits);
  EXPECT_FALSE(view_frame(only_hits).has(content::segments));
  EXPECT_EQ(view_frame(only_hits).header.hits, 6);

  const Bytes only_segments =
      filtered(input, upright(), {.noisy = {make_wire(3, 1)}, .tdc_max = 3}, Forward::segments);
  const Frame frame = view_frame(only_segments);
  EXPECT_EQ(copy_of(frame.wires), foreign);
  EXPECT_EQ(copy_of(frame.segment_windows), std::vector{make_window(0, 125)});
  EXPECT_EQ(copy_of(frame.flags), (std::vector{0x100U, 0x100U | flag::unjudged}));
}

TEST(Conditions, DropHitsBeforeTheRule) {
  EXPECT_EQ(kept_of(track, {.noisy = {track[4]}}), (Event{track[0], track[2], track[3]}));
  EXPECT_EQ(kept_of(track, {.noisy = {track[2]}}), Event{});
  EXPECT_EQ(kept_of(track, {.tdc_min = 0, .tdc_max = 3}), (Event{track[0], track[2], track[3]}));
  EXPECT_EQ(kept_of(track, {.tdc_min = 1}), Event{});
  EXPECT_EQ(
      view_frame(filtered(frames_of(std::span(&track, 1), 1, 0), upright(), {.tdc_min = 1})).header.hits, 4);
}

TEST(Conditions, ADeadWireCountsBetweenTwoRealHitsAndIsNeverOutput) {
  const Conditions one{.dead = {make_wire(1, 0)}};
  const Bytes output = filtered(frames_of(std::span(&track, 1)), upright(), one);
  EXPECT_EQ(copy_of(view_frame(output).wires), (Event{track[0], track[3], track[4]}));
  EXPECT_EQ(copy_of(view_frame(output).tdc), (std::vector{0, 3, 4}));
  EXPECT_EQ(copy_of(view_frame(output).segment_hits),
            std::vector{cell_bit(0, 3) | cell_bit(2, 3) | cell_bit(3, 4)});

  const Conditions end{.dead = {make_wire(2, 0)}};
  EXPECT_EQ(kept_of({make_wire(0, 0), make_wire(1, 0), make_wire(1, 0)}, end), Event{});
  EXPECT_EQ(kept_of({make_wire(0, 0), make_wire(1, 0), make_wire(3, 127)}, end).size(), 3);
  EXPECT_EQ(kept_of({make_wire(0, 0), make_wire(1, 0), make_wire(3, 127)},
                    {.noisy = {make_wire(3, 127)}, .dead = end.dead}),
            Event{});
}

TEST(Conditions, DeadWiresMayOutgrowTheBatch) {
  Conditions conditions;
  Event event;
  for (const Wire wire : RandomCases(0).event(stcf_chamber(), 100))
    if (layer_of(wire) % 3 == 1 && number_of(wire) % 2 == 0)
      event.push_back(wire);
    else
      conditions.dead.push_back(wire);
  std::ranges::sort(conditions.dead);
  conditions.dead.erase(std::unique(conditions.dead.begin(), conditions.dead.end()), conditions.dead.end());
  const Library pair(stcf_chamber(), {{cell_bit(0, 1) | cell_bit(1, 0), ~Mask{0}, 0b1}});
  const Bytes one = filtered(frames_of(std::span(&event, 1), 1, 0), pair, conditions);
  const Bytes many = filtered(frames_of(std::vector(400, event), 400, 0), pair, conditions);
  ASSERT_EQ(view_frame(many).header.events, 400);
  EXPECT_GT(view_frame(one).header.hits, 0);
  EXPECT_EQ(copy_of(view_frame(many).wires_of(399)), copy_of(view_frame(one).wires));
}

TEST(Conditions, ThePrescalePassesOneInNWholeHoweverEventsAreFramed) {
  const std::vector events(1000, track);
  std::vector<std::vector<std::uint64_t>> chosen;
  for (const std::size_t per_frame : {1000, 7}) {
    auto& numbers = chosen.emplace_back();
    for_each_frame(filtered(frames_of(events, per_frame), upright(), {.noisy = {track[1]}, .prescale = 10}),
                   [&](const Frame& frame) {
                     for (std::size_t event = 0; event < frame.header.events; ++event) {
                       const bool whole = (frame.flags[event] & flag::passthrough) != 0;
                       EXPECT_EQ(frame.wires_of(event).size(), whole ? 5 : 4);
                       if (whole) numbers.push_back(frame.numbers[event]);
                     }
                   });
  }
  EXPECT_EQ(chosen[0], chosen[1]);
  EXPECT_NEAR(chosen[0].size(), 100, 30);
}

TEST(Conditions, AreReadFromATable) {
  const auto load = [](std::string_view rows) {
    return load_conditions(Scratch().write("c.csv", fmt::format("condition,layer,wire,value\n{}", rows)),
                           stcf_chamber());
  };
  EXPECT_TRUE(load("Noisy,3,17,\nnoisy,0,1\ndead,2,2,\ntdc_max,,,600\nprescale,,,50\nnoisy,0,1,\n") ==
              (Conditions{.noisy = {make_wire(0, 1), make_wire(3, 17)},
                          .dead = {make_wire(2, 2)},
                          .tdc_max = 600,
                          .prescale = 50}));
  EXPECT_TRUE(refuses("outside 0 to 127", [&] { load("dead,0,128,\n"); }));
  EXPECT_TRUE(refuses("both noisy and dead", [&] { load("dead,0,1,\nnoisy,0,1,\n"); }));
  EXPECT_TRUE(refuses("none of noisy", [&] { load("hot,0,1,\n"); }));
  EXPECT_TRUE(refuses("whole chamber", [&] { load("tdc_min,3,,1\n"); }));
  EXPECT_TRUE(refuses("drops every hit", [&] { load("tdc_min,,,5\ntdc_max,,,4\n"); }));
}

}  // namespace
}  // namespace mdctrig::testing
