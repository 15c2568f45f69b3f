// The whole chain against the reference, on random and on extreme cases.
#include <atomic>
#include <set>
#include <thread>

#include "backends.hpp"
#include "mdctrig/io/error.hpp"
#include "tests/support/random_network.hpp"

namespace mdctrig::testing {
namespace {

/// Frames of these events, with random tdc and adc from -1100 to 1100.
Bytes measured_frames(RandomCases& random, const Chamber& chamber, std::span<const Event> events,
                      std::size_t per_frame = max_frame_events) {
  Bytes out;
  FrameBuilder builder({.content = content::measured, .chamber = chamber.id()}, per_frame);
  for (std::uint64_t number = 0; const Event& event : events) {
    std::vector<Hit> hits;
    hits.reserve(event.size());
    for (const Wire wire : event)
      hits.push_back({wire, random.between(-1100, 1100), random.between(-1100, 1100)});
    builder.add(0, number++, 0, hits, out);
  }
  builder.flush(out);
  return out;
}

Conditions random_conditions(RandomCases& random, const Chamber& chamber) {
  Conditions conditions;
  const int noisy_percent = random.between(0, 1) * random.between(1, 20);
  const int dead_percent = random.between(0, 2) * random.between(1, 25);
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer)
    for (int number = 0; number < chamber.layers()[layer].wires; ++number)
      if (const int draw = random.between(0, 99); draw < noisy_percent + dead_percent)
        (draw < noisy_percent ? conditions.noisy : conditions.dead).push_back(make_wire(layer, number));
  if (random.between(0, 1) == 0) conditions.tdc_min = random.between(-1100, 0);
  if (random.between(0, 1) == 0) conditions.tdc_max = random.between(0, 1100);
  return conditions;
}

Library merged(const Library& library) {
  return {library.chamber(), copy_of(library.templates()), {}, Segmenting::merged};
}

Library with_random_network(RandomCases& random, const Library& library) {
  const int largest = std::array{4, 20, 128}[random.between(0, 2)];
  const bool with_tdc = random.between(0, 1) == 0;
  return library.with_network(
      random_network(random, library.chamber(), largest, with_tdc, random.between(0, 1) == 0));
}

/// Calls `check(random, input, library)` for random chambers, templates and events from empty to fully lit.
template <class Check>
void for_random_cases(int count, Check check) {
  for (int seed = 0; seed < count && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomCases random(seed);
    const Chamber chamber = seed % 8 == 0 ? stcf_chamber() : random.chamber();
    std::vector<Event> events;
    for (const int percent : {5, 0, 1, 10, 100, 30, 0, 15, 3})
      events.push_back(random.event(chamber, percent));
    events[3].push_back(make_wire(random.between(0, 63), random.between(0, 1023)));
    const Bytes input = measured_frames(random, chamber, events, random.between(1, 9));
    const int templates = seed % 5 == 0 ? 1 : random.between(2, 150);
    check(random, input, random.library(chamber, templates, random.between(1, 9)));
  }
}

TEST_P(OnEachFastBackend, AgreesOnRandomChambersLibrariesAndEvents) {
  for_random_cases(
      30, [&](RandomCases&, ByteView input, const Library& library) { expect_as_reference(input, library); });
  EXPECT_GT(statistics.segments, 10'000);
}

TEST_P(OnEachFastBackend, AgreesUnderRandomConditions) {
  for_random_cases(30, [&](RandomCases& random, ByteView input, const Library& library) {
    expect_as_reference(input, library, random_conditions(random, library.chamber()));
  });
  EXPECT_GT(statistics.segments, 10'000);
}

TEST_P(OnEachFastBackend, AgreesOnMergedSegments) {
  for_random_cases(30, [&](RandomCases& random, ByteView input, const Library& library) {
    expect_as_reference(input, merged(library), random_conditions(random, library.chamber()));
  });
  EXPECT_GT(statistics.segments, 10'000);
}

TEST_P(OnEachFastBackend, AgreesOnRandomNetworks) {
  int deciding = 0;
  for_random_cases(30, [&](RandomCases& random, ByteView input, const Library& gate) {
    const Conditions conditions = random_conditions(random, gate.chamber());
    statistics = {};
    expect_as_reference(input, with_random_network(random, gate), conditions);
    const std::uint64_t confirmed = std::exchange(statistics, {}).kept_hits;
    filtered(input, gate, conditions);
    deciding += 20 * confirmed > statistics.kept_hits && 20 * confirmed < 19 * statistics.kept_hits ? 1 : 0;
  });
  EXPECT_GE(deciding, 12);
}

TEST_P(OnEachBackend, PutsEachKeptHitInExactlyOneMergedSegment) {
  for_random_cases(10, [&](RandomCases& random, ByteView input, const Library& gate) {
    const Chamber& chamber = gate.chamber();
    const Library library = random.between(0, 1) == 0 ? merged(gate) : with_random_network(random, gate);
    for (const Outcome& found : outcomes_of(filtered(input, library, random_conditions(random, chamber)))) {
      if ((found.flags & flag::unjudged) != 0) continue;
      std::set unplaced(found.kept.begin(), found.kept.end());
      for (const auto [window, first_template, hits] : found.segments)
        for (Mask cells = hits; cells != 0; cells &= cells - 1) {
          const int bit = std::countr_zero(cells);
          const auto wire = chamber.wire_at({superlayer_of(window), bit / 8, column_of(window) + bit % 8});
          ASSERT_EQ(unplaced.erase(wire.value()), 1);
        }
      ASSERT_EQ(unplaced.size(), 0);
    }
  });
  EXPECT_GT(statistics.segments, 1000);
}

TEST_P(OnEachFastBackend, AgreesWithTheLargestLibrary) {
  RandomCases random(1);
  const std::vector events{random.event(stcf_chamber(), 12), random.event(stcf_chamber(), 30)};
  expect_as_reference(frames_of(events), random.library(stcf_chamber(), max_templates, 9));
  EXPECT_GT(statistics.segments, 100);
}

TEST_P(OnEachFastBackend, AgreesWhenNoTemplateCanFire) {
  const Library too_tall(stcf_chamber(), {{cell_bit(7, 0), ~Mask{0}}});
  expect_as_reference(frames_of(std::vector<Event>{RandomCases(2).event(stcf_chamber(), 100)}), too_tall);
  EXPECT_EQ(statistics.segments, 0);
}

TEST_P(OnEachFastBackend, AgreesOnTheLargestChamberWithEveryWireHitTwice) try {
  const Chamber chamber = largest_chamber();
  ASSERT_EQ(chamber.window_count(), max_superlayers * max_wires);
  Event twice;
  for (int hit = 0; hit < 2 * max_layers * max_wires; ++hit) twice.push_back(hit);
  RandomCases random(3);
  const Bytes input = measured_frames(random, chamber, std::vector{twice, random.event(chamber, 5)});
  const Library library = random.library(chamber, 60, 2);
  expect_as_reference(input, library);
  EXPECT_GT(statistics.segments, chamber.window_count());
  expect_as_reference(input, with_random_network(random, library), random_conditions(random, chamber));
} catch (const Error& error) {
  // Only an A100, an H100 or the like has room for this chamber.
  ASSERT_NE(std::string_view(error.what()).find("bytes of shared memory"), std::string_view::npos)
      << error.what();
  GTEST_SKIP() << error.what();
}

TEST_P(OnEachFastBackend, FinishesAFullBatchThatOverflowsItsSegmentSpace) {
  RandomCases random(4);
  std::vector<Event> events(batch_events);
  for (std::size_t event = 0; event < batch_events; ++event)
    events[event] = event < 16 ? random.event(stcf_chamber(), 2 * event) : events[random.between(0, 15)];
  const Library eager(
      stcf_chamber(),
      {{cell_bit(0, 0), 0xff}, {cell_bit(2, 3), 0xff0000}, {cell_bit(4, 1), 0}, {cell_bit(5, 7), ~Mask{0}}});
  expect_as_reference(frames_of(events, 300, 0), eager);
  EXPECT_GT(statistics.segments, 2 * batch_segments);
}

TEST_P(OnEachBackend, ThreadsShareRulesAndUseTheirBatchesAgain) {
  RandomCases random(5);
  const Library gate = random.library(stcf_chamber(), 50, 4);
  const std::array<std::pair<Library, Conditions>, 3> settings{
      {{gate, {}},
       {merged(gate), random_conditions(random, stcf_chamber())},
       {with_random_network(random, gate), {}}}};
  std::vector<Rule> rules;
  rules.reserve(settings.size());
  for (const auto& [library, conditions] : settings) rules.emplace_back(*backend, library, conditions);

  // Large and small batches alternate, so that state left over from one would show in the next.
  std::vector<Bytes> inputs, expected;
  for (const int percent : {30, 1, 10, 0}) {
    const std::vector events{random.event(stcf_chamber(), percent),
                             random.event(stcf_chamber(), percent / 2)};
    inputs.push_back(measured_frames(random, stcf_chamber(), events));
    for (const auto& [library, conditions] : settings)
      expected.push_back(filtered(inputs.back(), library, conditions));
  }
  ASSERT_GT(statistics.segments, 1000);

  constexpr int threads = 3;
  constexpr int turns = 24;
  std::atomic<int> agreed = 0;
  const auto work = [&](int thread) {
    Filter filter(*backend, stcf_chamber());
    for (int turn = 0; turn < turns; ++turn) {
      const std::size_t input = (turn + thread) % inputs.size();
      const std::size_t rule = turn % rules.size();
      Bytes output;
      filter.run(rules[rule], views_of(inputs[input]), output);
      agreed += output == expected[input * rules.size() + rule] ? 1 : 0;
    }
  };
  std::vector<std::jthread> running(threads);
  for (int thread = 0; thread < threads; ++thread) running[thread] = std::jthread(work, thread);
  running.clear();
  EXPECT_EQ(agreed, threads * turns);
}

TEST_P(OnEachBackend, ANewBatchTakesTheMemoryOfOneThatWasDropped) {
  backend->make_batch(stcf_chamber())->memory().kept_hits[0] = 12345;
  EXPECT_EQ(backend->make_batch(stcf_chamber())->memory().kept_hits[0], 12345);
}

TEST_P(OnEachBackend, CompactsColumnsOfEveryWidthAndWritesNothingElse) {
  RandomCases random(6);
  for (const std::size_t width : {1, 2, 4, 8})
    for (const std::size_t count : {0, 1, 63, 64, 65, 1000})
      for (const int percent : {0, 30, 100}) {
        std::vector<std::byte> column(count * width), expected;
        std::ranges::generate(column, [&] { return std::byte(random.between(1, 255)); });
        std::vector<std::uint64_t> keep(words_for_bits(count));
        for (std::size_t i = 0; i < count; ++i) {
          if (random.between(0, 99) >= percent) continue;
          keep[i / 64] |= std::uint64_t{1} << i % 64;
          std::ranges::copy(std::span(column).subspan(i * width, width), std::back_inserter(expected));
        }
        std::vector<std::byte> kept(expected.size() + 512);
        backend->compactor()(column, width, keep.data(), std::span(kept).first(expected.size()));
        expected.resize(kept.size());
        ASSERT_EQ(kept, expected) << count << " values of " << width << " bytes";
      }
}

}  // namespace
}  // namespace mdctrig::testing
