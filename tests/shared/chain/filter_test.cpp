// Tests of Filter, from input frames to output frames.
#include "backends.hpp"
#include "mdctrig/library/library_file.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

/// Keeps the hits of layer 0.
Library innermost() { return {stcf_chamber(), {{1, 1, 0b1}}}; }
const Event two_hits{make_wire(0, 5), make_wire(9, 9)};

/// A library whose network has a trained tdc range of 0 to 160.
Library timed() {
  Network network(stcf_chamber());
  network.tdc = {.low = 0, .high = 160};
  for (int edge = 0; edge < std::ssize(network.tdc->edges); ++edge)
    network.tdc->edges[edge] = 10 * (edge + 1);
  return innermost().with_network(network);
}

TEST_P(OnEachBackend, GivesEachFrameItsOwnWithAllEventsAndTheirColumns) {
  RandomCases random(0);
  std::vector<Event> events(1500);  // More than a batch.
  for (Event& event : events)
    for (int hits = random.between(0, 150); hits > 0; --hits)
      event.push_back(make_wire(random.between(0, 1), random.between(0, 127)));

  for (const Conditions& conditions : {Conditions(), Conditions{.tdc_min = -1}}) {
    const Bytes output = filtered(frames_of(events, 300), innermost(), conditions);
    ASSERT_EQ(views_of(output).size(), 5);
    for (std::size_t number = 0; const Frame& frame : views_of(output)) {
      EXPECT_EQ(std::tie(frame.header.source, frame.header.sequence, frame.header.run), std::tuple(5, 6, 7));
      EXPECT_EQ(frame.header.decision == innermost().hash(), conditions == Conditions());
      for (std::size_t event = 0; event < frame.header.events; ++event, ++number) {
        ASSERT_EQ(std::pair(frame.numbers[event], frame.flags[event]), std::pair(number, 0x100U));
        Event expected = events[number];
        std::erase_if(expected, [](Wire wire) { return layer_of(wire) != 0; });
        ASSERT_EQ(copy_of(frame.wires_of(event)), expected);
        for (std::size_t hit = frame.hit_begin[event]; hit < frame.hit_begin[event + 1]; ++hit)
          ASSERT_TRUE(frame.adc[hit] == frame.wires[hit] &&
                      events[number].at(frame.tdc[hit]) == frame.wires[hit]);
      }
    }
  }
}

TEST_P(OnEachBackend, ForwardsOnlyWhatIsAskedButAnUnjudgedEventWhole) {
  const Event foreign{make_wire(0, 0), make_wire(0, 500)};
  const Bytes input = frames_of(std::vector{two_hits, foreign});
  const Bytes only_hits = filtered(input, innermost(), {}, Forward::hits);
  EXPECT_FALSE(view_frame(only_hits).has(content::segments));
  EXPECT_EQ(view_frame(only_hits).header.hits, 3);

  const Bytes only_segments = filtered(input, innermost(), {}, Forward::segments);
  const Frame frame = view_frame(only_segments);
  EXPECT_EQ(copy_of(frame.wires), foreign);
  EXPECT_EQ(copy_of(frame.segment_windows), std::vector{make_window(0, 5)});
  EXPECT_EQ(copy_of(frame.flags), (std::vector{0x100U, 0x100U | flag::unjudged}));
}

TEST_P(OnEachBackend, ThePrescalePassesOneInNWholeHoweverEventsAreFramed) {
  std::vector<std::vector<std::size_t>> chosen;
  for (const std::size_t per_frame : {1000, 7}) {
    const std::vector found = outcomes_of(filtered(frames_of(std::vector(1000, two_hits), per_frame),
                                                   innermost(), {.noisy = {two_hits[1]}, .prescale = 10}));
    auto& numbers = chosen.emplace_back();
    for (std::size_t event = 0; event < found.size(); ++event) {
      const bool whole = (found[event].flags & flag::passthrough) != 0;
      EXPECT_EQ(found[event].kept, whole ? two_hits : Event{two_hits[0]});
      EXPECT_EQ(found[event].segments.size(), 1);
      if (whole) numbers.push_back(event);
    }
  }
  EXPECT_EQ(chosen[0], chosen[1]);
  EXPECT_NEAR(chosen[0].size(), 100, 30);
}

TEST_P(OnEachBackend, AnEventWithoutAColumnThatTheLibraryNeedsGoesOnWhole) {
  Bytes input;
  for (const std::uint16_t columns : {content::adc, content::tdc, content::adc})
    append(input, frames_of(std::span(&two_hits, 1), 1, columns));
  const std::vector found = outcomes_of(filtered(input, timed()));
  for (const int event : {0, 2}) {
    EXPECT_EQ(found.at(event).flags & flag::whole, flag::unjudged);
    EXPECT_EQ(found[event].kept, two_hits);
    EXPECT_EQ(found[event].segments.size(), 0);
  }
  EXPECT_EQ(found[1].kept, Event{two_hits[0]});
  EXPECT_EQ(std::pair(statistics.lacking_columns, statistics.unjudged), std::pair(2UL, 2UL));
}

TEST_P(OnEachBackend, CountsEventsWithoutTdcUnderATimeWindow) {
  const Conditions window{.tdc_min = 1000};
  EXPECT_EQ(view_frame(filtered(frames_of(std::vector(3, two_hits), 3, 0), innermost(), window)).header.hits,
            3);
  EXPECT_EQ(statistics.untimed, 3);
  EXPECT_TRUE(refuses("run.hits has events without tdc",
                      [&] { refuse_unsuited(Rule(*backend, innermost(), window), statistics, "run.hits"); }));
}

TEST_P(OnEachBackend, PassesTheTrialThatAGpuMust) {
  EXPECT_TRUE(agrees_with_reference(*backend, load_library("shipped-timed")));
}

TEST(Filter, NoticesTimesFarFromTheTrainedOnes) {
  const auto backend = cpu_backend();
  const auto judge = [&](int zero, double scale, const Conditions& conditions = {}) {
    const Rule rule(*backend, timed(), conditions);
    std::vector<Hit> hits(160, {make_wire(0, 0)});
    for (int i = 0; i < std::ssize(hits); ++i) hits[i].tdc = zero + static_cast<int>(scale * i);
    Bytes input, output;
    FrameBuilder({.content = content::tdc}, 1).add(0, 0, 0, hits, input);
    refuse_unsuited(rule, Filter(*backend, stcf_chamber()).run(rule, views_of(input), output), "run.hits");
  };
  EXPECT_NO_THROW(judge(0, 1));
  EXPECT_NO_THROW(judge(30, 0.5));
  const Conditions window{.tdc_min = 0, .tdc_max = 160};
  EXPECT_NO_THROW(judge(-400, 6, window));
  EXPECT_THROW(judge(4900, -1, window), Error);
  for (const auto& unit : {std::pair(4900, -1.0), {80, 1.0}, {-800, 11.0}, {50, 0.01}})
    EXPECT_TRUE(refuses("tdc from 0 to 160", [&] { judge(unit.first, unit.second); })) << unit.first;
}

TEST(Filter, RefusesARuleForAnotherChamber) {
  const auto backend = cpu_backend();
  Filter filter(*backend, Chamber("small", {{0, 8, 100, 0, 0, -1, 1}}));
  Bytes output;
  const Bytes input = frames_of(std::vector<Event>{{1}});
  EXPECT_TRUE(refuses("another chamber than STCF",
                      [&] { filter.run(Rule(*backend, innermost()), views_of(input), output); }));
}

TEST(ChooseBackend, SaysWhichAndWhy) {
  const BackendChoice choice = choose_backend("auto", innermost());
  EXPECT_TRUE(choice.description.starts_with(choice.backend->name()));
  EXPECT_NE(choice.description.find(", as "), std::string::npos);
  EXPECT_EQ(choose_backend("auto", innermost(), 999).backend->name(), "cpu");
  EXPECT_THROW(choose_backend("cuda", innermost(), 999), Error);
  EXPECT_THROW(choose_backend("fpga", innermost()), Error);
}

}  // namespace
}  // namespace mdctrig::testing
