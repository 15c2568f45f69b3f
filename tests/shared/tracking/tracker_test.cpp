#include "mdctrig/tracking/tracker.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <ranges>
#include <set>

#include "mdctrig/simulation/simulation.hpp"
#include "mdctrig/tracking/track_helix.hpp"

namespace mdctrig::testing {
namespace {

struct EventHits {
  std::vector<Wire> wires;
  std::vector<std::int32_t> tdc;
};

struct Result {
  bool within_limits;
  std::vector<FoundTrack> tracks;
  std::vector<std::uint8_t> found_track;

  /// Everything in it, as bytes to compare.
  Bytes bytes() const {
    Bytes all{static_cast<std::byte>(within_limits)};
    append(all, std::as_bytes(std::span(found_track)));
    const FrameColumns<ReadColumn> columns;
    for (const FoundTrack& track : tracks)
      for_each_track_column(
          columns, [&](auto, auto member) { append(all, std::as_bytes(std::span(&(track.*member), 1))); });
    return all;
  }
};

Result find(Tracker& tracker, const TrackerSetup& setup, const EventHits& event) {
  Result result{.found_track = std::vector<std::uint8_t>(event.wires.size(), 0xff)};
  const std::optional tracks = tracker.find(setup, event.wires, event.tdc, result.found_track);
  result.within_limits = tracks.has_value();
  result.tracks.assign_range(tracks.value_or({}));
  return result;
}

std::vector<EventHits> simulated(int count, const SimulationSettings& settings,
                                 const Chamber& chamber = stcf_chamber()) {
  const Simulation simulation(chamber, settings);
  Readout readout;
  std::vector<Hit> hits;
  std::vector<EventHits> events(count);
  for (int number = 0; EventHits& event : events) {
    simulation.make_event(number++, {}, readout, hits);
    for (const Hit& hit : hits) {
      event.wires.push_back(hit.wire);
      event.tdc.push_back(hit.tdc);
    }
  }
  return events;
}

/// Each wire is hit with this chance, at any time at all.
EventHits noise(double chance, std::mt19937& random, const Chamber& chamber = stcf_chamber()) {
  EventHits event;
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer)
    for (int number = 0; number < chamber.layers()[layer].wires; ++number) {
      if (!std::bernoulli_distribution(chance)(random)) continue;
      event.wires.push_back(make_wire(layer, number));
      event.tdc.push_back(static_cast<std::int32_t>(random() % 8 == 0 ? random() : random() % 300));
    }
  return event;
}

/// The wire nearest to a helix in each layer of STCF, with the time that the built-in relation gives for its
/// distance.
EventHits ideal_hits(const FoundTrack& track, double start_ns) {
  const TrackHelix helix(track, 1);
  EventHits event;
  for (int layer = 0; layer < 48; ++layer) {
    Wire nearest = 0;
    double least_mm = 1e9;
    for (int number = 0; number < stcf_chamber().layers()[layer].wires; ++number) {
      const auto [arc, distance_mm] = helix.approach(stcf_chamber(), make_wire(layer, number));
      if (arc > 0 && arc < 1000 && distance_mm < least_mm)
        std::tie(nearest, least_mm) = std::pair(make_wire(layer, number), distance_mm);
    }
    event.wires.push_back(nearest);
    event.tdc.push_back(
        std::lround(stcf_drift_relation().layers[layer].tdc_zero + start_ns + least_mm / 0.03));
  }
  return event;
}

const TrackerSetup& stcf_setup() {
  static const TrackerSetup setup(stcf_chamber(), 1, stcf_drift_relation());
  return setup;
}

TEST(Tracker, GivesBackTheParametersOfAnIdealHelix) {
  Tracker tracker;
  for (const FoundTrack& truth :
       {FoundTrack{.charge = 1, .pt_mev = 500, .phi_rad = 1, .tan_lambda = 0.5, .d0_mm = 4, .z0_mm = -30},
        FoundTrack{
            .charge = -1, .pt_mev = 1500, .phi_rad = -3, .tan_lambda = -0.8, .d0_mm = -60, .z0_mm = 200}}) {
    const Result result = find(tracker, stcf_setup(), ideal_hits(truth, 7));
    ASSERT_EQ(result.tracks.size(), 1);
    const FoundTrack& track = result.tracks[0];
    EXPECT_EQ(track.charge, truth.charge);
    EXPECT_NEAR(track.pt_mev / truth.pt_mev, 1, 0.002);
    EXPECT_NEAR(track.phi_rad, truth.phi_rad, 5e-4);
    EXPECT_NEAR(track.tan_lambda, truth.tan_lambda, 0.002);
    EXPECT_NEAR(track.d0_mm, truth.d0_mm, 0.1);
    EXPECT_NEAR(track.z0_mm, truth.z0_mm, 1);
    EXPECT_NEAR(track.t0_ns, 7, 0.5);
    EXPECT_EQ(std::tuple(track.found_track, track.hits, track.layers, track.stereo_layers, track.first_layer,
                         track.timed),
              std::tuple(1, 48, 48, 24, 0, 1));
    EXPECT_EQ(result.found_track, std::vector<std::uint8_t>(48, 1));
  }
}

TEST(Tracker, APositiveParticleTurnsClockwiseInAPositiveField) {
  const EventHits event = ideal_hits({.charge = 1, .pt_mev = 400}, 0);
  ASSERT_LT(wire_position(stcf_chamber(), event.wires.back()).y_mm, -200);
  Tracker tracker;
  EXPECT_EQ(find(tracker, stcf_setup(), event).tracks.at(0).charge, 1);
  const FoundTrack reversed = find(tracker, {stcf_chamber(), -2, stcf_drift_relation()}, event).tracks.at(0);
  EXPECT_EQ(reversed.charge, -1);
  EXPECT_NEAR(reversed.pt_mev, 800, 4);
}

/// Has layers of 8 to 1024 wires, superlayers of 1 to 8 layers, and no symmetry in z.
Chamber odd_chamber() {
  std::vector<Layer> layers;
  for (int superlayer = 0;
       const auto& [rows, wires] : {std::pair(1, 8), {2, 40}, {8, 100}, {3, 1024}, {5, 333}, {8, 400}}) {
    for (int row = 0; row < rows; ++row)
      layers.push_back(
          {superlayer, wires, 100.0 + 15 * std::ssize(layers), 0.01 * row, superlayer % 2 * 0.06, -300, 900});
    ++superlayer;
  }
  return {"odd", layers};
}

/// Each tracker sees the events in another order, so a result that depended on earlier events would differ
/// too.
void expect_equal_bytes(const TrackerSetup& setup, const std::vector<EventHits>& events) {
  std::vector<Tracker> trackers = Tracker::for_each_instruction_set();
  std::vector<Bytes> expected;
  std::size_t tracks = 0;
  for (Tracker fresh; const EventHits& event : events) {
    const Result result = find(fresh, setup, event);
    expected.push_back(result.bytes());
    tracks += result.tracks.size();
    for (const FoundTrack& track : result.tracks) {
      ASSERT_TRUE(std::isfinite(track.pt_mev + track.phi_rad + track.tan_lambda + track.d0_mm + track.z0_mm +
                                track.chi2 + track.t0_ns));
      ASSERT_EQ(track.hits, std::ranges::count(result.found_track, track.found_track));
      ASSERT_GT(track.hits, 0);
    }
  }
  ASSERT_GT(tracks, events.size() / 2);
  std::vector<std::size_t> order(std::from_range, std::views::iota(0UZ, events.size()));
  for (std::mt19937 random; Tracker& tracker : trackers) {
    std::ranges::shuffle(order, random);
    for (const std::size_t event : order)
      ASSERT_EQ(find(tracker, setup, events[event]).bytes(), expected[event])
          << tracker.instruction_set() << ", event " << event;
  }
}

TEST(Tracker, GivesTheSameBytesOnEveryInstructionSetAndInAnyOrderOfEvents) {
  std::vector events = simulated(600, {.channels = {"mix", "displaced", "cosmic"}, .background = 0.5});
  std::mt19937 random;
  for (const double chance : {0.0, 0.01, 0.05, 0.1, 0.2, 0.3, 1.0}) events.push_back(noise(chance, random));
  expect_equal_bytes(stcf_setup(), events);
  expect_equal_bytes({stcf_chamber(), 1, std::nullopt}, events);
}

TEST(Tracker, CopesWithAnOddChamberInAnyField) {
  const Chamber chamber = odd_chamber();
  const DriftRelation relation{
      .layers = std::vector<LayerDrift>(chamber.layers().size(), {0, {{0, 0}, {400, 12}}})};
  std::mt19937 random;
  for (const double field : {0.0, -1.5, 10.0}) {
    std::vector events =
        simulated(60, {.channels = {"muon"}, .gun = {.tracks = 4}, .background = 0, .field = field}, chamber);
    for (const double chance : {0.05, 0.2, 0.5}) events.push_back(noise(chance, random, chamber));
    expect_equal_bytes({chamber, field, relation}, events);
  }
}

TEST(Tracker, TheOrderOfHitsAndTheirRepeatsChangeNoFit) {
  Tracker tracker;
  for (const EventHits& event : simulated(50, {})) {
    EventHits doubled{{event.wires.rbegin(), event.wires.rend()}, {event.tdc.rbegin(), event.tdc.rend()}};
    // A wire's later hit says nothing of the track's distance, wherever it stands among the event's hits.
    for (std::size_t hit = 0; hit < event.wires.size(); ++hit) {
      doubled.wires.insert(hit % 2 == 0 ? doubled.wires.begin() : doubled.wires.end(), event.wires[hit]);
      doubled.tdc.insert(hit % 2 == 0 ? doubled.tdc.begin() : doubled.tdc.end(), event.tdc[hit] + 100);
    }
    const std::vector tracks = find(tracker, stcf_setup(), event).tracks;
    const std::vector again = find(tracker, stcf_setup(), doubled).tracks;
    ASSERT_EQ(again.size(), tracks.size());
    for (const auto& [one, other] : std::views::zip(tracks, again))
      EXPECT_EQ(std::tuple(other.pt_mev, other.z0_mm, other.hits, other.layers),
                std::tuple(one.pt_mev, one.z0_mm, 2 * one.hits, one.layers));
  }
}

TEST(Tracker, AnEventPastALimitHasNoTracksAndSpoilsNoOther) {
  Tracker tracker;
  std::mt19937 random;
  const EventHits good = simulated(1, {})[0];
  const Bytes expected = find(tracker, stcf_setup(), good).bytes();
  const EventHits many_tracks = simulated(
      1,
      {.channels = {"muon"}, .gun = {.tracks = 100, .pt_min = 900}, .background = 0, .efficiency = 0.8})[0];
  ASSERT_LE(many_tracks.wires.size(), tracker_limit::hits);
  for (const EventHits& event : {noise(1, random), many_tracks}) {
    const Result result = find(tracker, stcf_setup(), event);
    EXPECT_FALSE(result.within_limits);
    EXPECT_EQ(result.found_track, std::vector<std::uint8_t>(event.wires.size()));
    EXPECT_EQ(find(tracker, stcf_setup(), good).bytes(), expected);
  }
}

TEST(TrackerSetup, ItsHashCoversTheGeometryTheFieldAndTheRelation) {
  std::vector layers(std::from_range, stcf_chamber().layers());
  layers.back().radius_mm += 1;
  DriftRelation relation = stcf_drift_relation();
  relation.layers[7].curve[1].mm += 0.1;
  const std::set hashes{stcf_setup().hash(), TrackerSetup({"STCF", layers}, 1, stcf_drift_relation()).hash(),
                        TrackerSetup(stcf_chamber(), 1.1, stcf_drift_relation()).hash(),
                        TrackerSetup(stcf_chamber(), 1, relation).hash(),
                        TrackerSetup(stcf_chamber(), 1, std::nullopt).hash()};
  EXPECT_EQ(hashes.size(), 5);
}

}  // namespace
}  // namespace mdctrig::testing
