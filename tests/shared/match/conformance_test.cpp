// One suite for every backend and every instruction set of the host.
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <thread>

#include "cuda_on_host.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/match/outcome.hpp"
#include "tests/support/random_cases.hpp"

namespace mdctrig::testing {
namespace {

std::string label(const Backend& backend) {
  std::string text = backend.name() + "_" + backend.hardware();
  std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return text;
}

const std::map<std::string, std::shared_ptr<Backend>>& host_backends() {
  static const auto backends = [] {
    std::map<std::string, std::shared_ptr<Backend>> all;
    auto list = cpu_backends();
    list.push_back(reference_backend());
    list.push_back(std::make_unique<CudaOnHost>());
    for (auto& backend : list) {
      const std::string name = label(*backend);
      all[name] = std::move(backend);
    }
    return all;
  }();
  return backends;
}

std::vector<std::string> labels() {
  std::vector<std::string> all{"gpu"};
  for (const auto& [name, backend] : host_backends()) all.push_back(name);
  return all;
}

class Conformance : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      backend = GetParam() == "gpu" ? cuda_backend(0) : host_backends().at(GetParam());
    } catch (const Error& error) {
      ASSERT_EQ(std::getenv("MDCTRIG_REQUIRE_GPU"), nullptr) << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  Outcome match(const std::vector<Template>& templates, const Event& event) const {
    return outcomes(*backend, Library(stcf_chamber(), templates), std::span(&event, 1)).at(0);
  }

  /// Returns the number of segments, so that a test can tell that it tested something.
  std::size_t expect_as_reference(const Library& library, const std::vector<Event>& events) const {
    const auto expected = outcomes(*reference_backend(), library, events);
    const auto actual = outcomes(*backend, library, events);
    std::size_t segments = 0;
    for (std::size_t event = 0; event < events.size(); ++event) {
      EXPECT_EQ(actual[event].unjudged, expected[event].unjudged) << "event " << event;
      EXPECT_TRUE(actual[event].segments == expected[event].segments) << "event " << event;
      EXPECT_EQ(actual[event].kept, expected[event].kept) << "event " << event;
      EXPECT_EQ(actual[event].kept_bits, expected[event].kept_bits) << "event " << event;
      if (HasFailure()) break;
      segments += expected[event].segments.size();
    }
    return segments;
  }

  std::shared_ptr<Backend> backend;
};

TEST_P(Conformance, KeepsWhatAllFiredTemplatesRecoverAndNamesTheLowest) {
  const Mask upright = cell_bit(0, 1) | cell_bit(1, 1);
  const Outcome outcome = match({{upright | cell_bit(5, 5), ~Mask{0}},
                                 {upright, ~Mask{0}, 0b01},
                                 {upright, cell_bit(0, 1) | cell_bit(2, 2)},
                                 {upright, cell_bit(3, 0)}},
                                {make_wire(9, 19), make_wire(7, 20), make_wire(8, 21), make_wire(6, 20),
                                 make_wire(8, 22), make_wire(9, 19)});
  EXPECT_EQ(outcome.kept, (Event{make_wire(9, 19), make_wire(8, 21), make_wire(6, 20), make_wire(9, 19)}));
  EXPECT_EQ(outcome.kept_bits, std::vector<std::uint64_t>{0b101101});
  EXPECT_TRUE(outcome.segments == (std::vector<Segment>{{make_window(1, 19), 2,
                                                         cell_bit(0, 1) | cell_bit(2, 2) | cell_bit(3, 0)}}));
}

TEST_P(Conformance, WrapsAround) {
  const Mask cells = cell_bit(0, 0) | cell_bit(5, 7);
  const Event event{make_wire(42, 351), make_wire(47, 6), make_wire(0, 121), make_wire(5, 0)};
  const Outcome outcome = match({{cells, cells}}, event);
  EXPECT_EQ(outcome.kept, event);
  EXPECT_TRUE(outcome.segments ==
              (std::vector<Segment>{{make_window(0, 121), 0, cells}, {make_window(7, 351), 0, cells}}));
}

TEST_P(Conformance, ReportsAWindowThatFiresButRetainsNothing) {
  const Outcome outcome = match({{cell_bit(0, 0), 0}}, {make_wire(0, 3)});
  EXPECT_TRUE(outcome.kept.empty());
  EXPECT_TRUE(outcome.segments == (std::vector<Segment>{{make_window(0, 3), 0, 0}}));
}

TEST_P(Conformance, PassesAnEventWithAForeignWireWhole) {
  for (const Wire foreign : {make_wire(0, 128), make_wire(47, 352), make_wire(48, 0), make_wire(63, 1023)})
    for (const std::size_t before : {0, 31, 63, 64, 100}) {
      Event event(before, make_wire(0, 3));
      event.push_back(foreign);
      const Outcome outcome = match({{cell_bit(0, 0), 0}}, event);
      EXPECT_TRUE(outcome.unjudged);
      EXPECT_EQ(outcome.kept, event);
      EXPECT_TRUE(outcome.segments.empty());
    }
}

TEST_P(Conformance, AgreesOnRandomChambersLibrariesAndEvents) {
  std::size_t segments = 0;
  for (int seed = 0; seed < 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomCases random(seed);
    const Chamber chamber = seed % 8 == 0 ? stcf_chamber() : random.chamber();
    std::vector<Event> events;
    for (const int percent : {5, 0, 1, 10, 100, 30, 0, 15, 3})
      events.push_back(random.event(chamber, percent));
    events[3].push_back(make_wire(random.between(0, 63), random.between(0, 1023)));
    segments += expect_as_reference(
        random.library(chamber, seed % 5 == 0 ? 1 : random.between(2, 150), random.between(1, 9)), events);
  }
  EXPECT_GT(segments, 10'000);
}

TEST_P(Conformance, AgreesWithTheLargestLibrary) {
  RandomCases random(1);
  const std::vector events{random.event(stcf_chamber(), 12), random.event(stcf_chamber(), 30)};
  EXPECT_GT(expect_as_reference(random.library(stcf_chamber(), max_templates, 9), events), 100);
}

TEST_P(Conformance, AgreesWhenNoTemplateCanFire) {
  const Library too_tall(stcf_chamber(), {{cell_bit(7, 0), ~Mask{0}}});
  EXPECT_EQ(expect_as_reference(too_tall, {RandomCases(2).event(stcf_chamber(), 100)}), 0);
}

TEST_P(Conformance, AgreesOnTheLargestChamberWithEveryWireHitTwice) {
  std::vector<Layer> layers(max_layers);
  for (int layer = 0; layer < max_layers; ++layer)  // 32 superlayers, the first of them 8 layers tall.
    layers[layer] = {layer < 8 ? 0 : 1 + (layer - 8) * 31 / 56, max_wires, 100.0 + layer, 0, 0, -1, 1};
  const Chamber chamber("largest", layers);
  ASSERT_EQ(chamber.window_count(), max_superlayers * max_wires);
  Event twice;
  for (int hit = 0; hit < 2 * max_layers * max_wires; ++hit) twice.push_back(hit);
  RandomCases random(3);
  EXPECT_GT(expect_as_reference(random.library(chamber, 60, 2), {twice, random.event(chamber, 5)}),
            chamber.window_count());
}

TEST_P(Conformance, MatchesAFullBatchThatOverflowsItsSegmentSpace) {
  RandomCases random(4);
  std::vector<Event> events(batch_events);
  for (std::size_t event = 0; event < batch_events; ++event)
    events[event] = event < 16 ? random.event(stcf_chamber(), 2 * event) : events[random.between(0, 15)];
  const Library eager(
      stcf_chamber(),
      {{cell_bit(0, 0), 0xff}, {cell_bit(2, 3), 0xff0000}, {cell_bit(4, 1), 0}, {cell_bit(5, 7), ~Mask{0}}});
  EXPECT_GT(expect_as_reference(eager, events), 2 * batch_segments);
}

TEST_P(Conformance, ServesSeveralThreads) {
  RandomCases random(5);
  const Library library = random.library(stcf_chamber(), 50, 5);
  const std::vector events{random.event(stcf_chamber(), 10), random.event(stcf_chamber(), 20)};
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int thread = 0; thread < 3; ++thread)
    threads.emplace_back([&] { EXPECT_GT(expect_as_reference(library, events), 0); });
}

INSTANTIATE_TEST_SUITE_P(Backend, Conformance, ::testing::ValuesIn(labels()),
                         [](const auto& info) { return info.param; });

TEST(ChooseBackend, SaysWhichAndWhy) {
  const Library library(stcf_chamber(), {{1, 1}});
  const BackendChoice choice = choose_backend("auto", library);
  EXPECT_TRUE(choice.description.starts_with(choice.backend->name()));
  EXPECT_NE(choice.description.find(", as "), std::string::npos);
  EXPECT_EQ(choose_backend("auto", library, 999).backend->name(), "cpu");
  EXPECT_THROW(choose_backend("cuda", library, 999), Error);
  EXPECT_THROW(choose_backend("fpga", library), Error);
}

}  // namespace
}  // namespace mdctrig::testing
