#include "trainer/segments.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "pictures.hpp"
#include "tests/support/scratch.hpp"
#include "trainer/augment.hpp"
#include "trainer/baselines.hpp"

namespace mdctrig::train {
namespace {

/// Hits of one track in successive layers, from the first.
std::vector<Hit> track(std::int32_t id, float pt, const std::vector<int>& wires) {
  std::vector<Hit> hits;
  hits.reserve(wires.size());
  for (const int wire : wires)
    hits.push_back({.wire = make_wire(hits.size(), wire), .track = id, .pt_mev = pt});
  return hits;
}

Events one_event(const std::vector<std::vector<Hit>>& tracks, const PtRange& range = {}) {
  std::vector<Hit> hits;
  for (const auto& each : tracks) hits.append_range(each);
  Events events;
  events.add(hits, range);
  return events;
}

using Masks = std::vector<Mask>;
const Mask upright = picture({".#", ".#", ".#", ".#"});

TEST(Segments, AreCleanAndCrossTheSeam) {
  const Events events = one_event(
      {track(1, 300, {126, 127, 127, 0, 1}), track(0, 0, {127, 0, 0, 1}), track(2, 900, {1, 1, 1, 1})});
  EXPECT_EQ(cut_segments(events, stcf_chamber(), {}),
            (Masks{picture({".#", "..#", "..#", "...#", "....#"}), upright}));
}

TEST(Segments, OfACurlerAreOneAPassage) {
  const Events events =
      one_event({track(1, 60, {5, 5, 5, 5}), track(1, 60, {40, 40, 40, 40}), track(1, 60, {80, 80})});
  EXPECT_EQ(cut_segments(events, stcf_chamber(), {}), (Masks{upright, upright}));
}

TEST(Segments, WiderThanTheWindowAreCut) {
  std::vector<Cell> cells;
  for (int column = 10; column < 22; ++column) cells.push_back({0, 2, column});
  const auto segments = cut_track(cells, {0, 6, 128}, 4);
  ASSERT_EQ(segments.size(), 2U);
  EXPECT_EQ(segments[0].hits, picture({"", "", "########"}));
  EXPECT_EQ(segments[1].hits, picture({"", "", ".####"}));
  EXPECT_EQ(segments[1].first_column, 17);
}

TEST(Segments, AreChosenByPtAndShape) {
  const std::vector tracks{track(1, 150, {3, 4, 5, 6, 7, 8}), track(2, 900, {50, 50, 50, 50})};
  EXPECT_EQ(cut_segments(one_event(tracks, {200, 1000}), stcf_chamber(), {}), Masks{upright});
  EXPECT_EQ(cut_segments(one_event(tracks), stcf_chamber(), {.shape = Shape::straight}), Masks{upright});
  EXPECT_EQ(cut_segments(one_event(tracks, {100, 200}), stcf_chamber(), {}),
            cut_segments(one_event(tracks), stcf_chamber(), {.shape = Shape::steep}));
}

TEST(Segments, FallInFourGroups) {
  EXPECT_EQ(shape_of(picture({".#", "..#", ".#"}), 4), Shape::straight);
  EXPECT_EQ(shape_of(picture({".#", "..#", "...#", "....#"}), 4), Shape::inclined);
  EXPECT_EQ(shape_of(picture({".#", "..#", "...#", "....##"}), 4), Shape::steep);
  EXPECT_EQ(shape_of(picture({".#", "..#", "...#", "....##"}), 6), Shape::grazing);
}

TEST(Baselines, FrequentTakesTheCommonest) {
  EXPECT_EQ(frequent_templates(Masks{5, 9, 3, 9, 3, 9}, 2), (std::vector<Template>{{9, 9}, {3, 3}}));
}

TEST(Baselines, GeometricWithoutFieldZigzagsWithTheStagger) {
  auto templates = geometric_templates(stcf_chamber(), {}, 0, {}, 100);
  std::ranges::sort(templates, {}, &Template::trigger);
  const Mask zigzag = picture({"..#", ".#", "..#", ".#", "..#", ".#"});
  const Mask column = picture({".#", ".#", ".#", ".#", ".#", ".#"});
  EXPECT_EQ(templates, (std::vector<Template>{{column, column}, {zigzag, zigzag}}));
}

TEST(Baselines, MissingHitVariantsLackOneCellEach) {
  const std::vector<Template> whole{{upright, upright * 3}};
  const auto variants = with_missing_hits(whole);
  ASSERT_EQ(variants.size(), 4U);
  for (const Template& variant : variants) {
    EXPECT_EQ(std::popcount(variant.trigger & upright), 3);
    EXPECT_EQ(variant.recovery, whole[0].recovery);
  }
}

TEST(Augmentation, MirrorsSignalAndTurnsBackgroundWhole) {
  const Chamber& chamber = stcf_chamber();
  const Events events = one_event({track(1, 300, {9, 9, 10, 11}), track(0, 0, {20, 20, 20, 20})});
  Random random(1, 0);
  const Events copies = augmented(events, chamber, 3, random);
  ASSERT_EQ(copies.size(), 3U);
  EXPECT_TRUE(std::ranges::equal(copies.wires_of(0), events.wires));

  const auto same_angle = [](double a, double b) {
    return std::abs(std::remainder(a - b, 2 * std::numbers::pi)) < 1e-9;
  };
  for (int hit = 0; hit < 4; ++hit) {
    EXPECT_TRUE(same_angle(chamber.azimuth(copies.wires_of(1)[hit]), -chamber.azimuth(events.wires[hit])));
    EXPECT_EQ(copies.wires_of(2)[hit], events.wires[hit]);
    EXPECT_EQ(copies.wires_of(2)[4 + hit], make_wire(hit, number_of(copies.wires_of(2)[4])));
  }
  EXPECT_NE(copies.wires_of(2)[4], events.wires[4]);
}

// No batch could hold it, so scoring would never end.
TEST(Sample, RefusesAnEventPastTheLimitOnInput) {
  constexpr std::uint32_t hits = 3 << 20;
  Bytes bytes;
  FrameDraft frame({.content = content::track, .events = 1, .hits = hits, .chamber = stcf_chamber().id()},
                   bytes);
  std::memset(frame.bytes.data(), 0, frame.bytes.size());
  frame.hit_begin[1] = hits;
  frame.seal();
  const testing::Scratch scratch;
  const std::array paths{scratch.write("huge.hits", bytes)};
  EXPECT_TRUE(
      testing::refuses("event 0 has 3145728 hits", [&] { load_sample(paths, stcf_chamber(), {}, 0); }));
}

}  // namespace
}  // namespace mdctrig::train
