#include "mdctrig/evaluation/hit_counts.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <map>

#include "mdctrig/event/frame_builder.hpp"
#include "tests/support/random_cases.hpp"

namespace mdctrig::testing {
namespace {

using evaluation::HitCounts;

/// Random hits in no order, some of them in layers that a chamber may lack.
std::vector<Hit> random_hits(RandomCases& random, int count) {
  constexpr std::array tracks{0, 0, 0, 1, 2, 3, 255, 256, 70'000, INT32_MAX, INT32_MIN, -1};
  std::vector<Hit> hits(count);
  for (Hit& hit : hits)
    hit = {.wire = make_wire(random.between(0, max_layers - 1), random.between(0, max_wires - 1)),
           .track = tracks[random.between(0, tracks.size() - 1)]};
  return hits;
}

/// A frame whose second event has these hits.
Bytes frame_of(std::span<const Hit> hits) {
  Bytes frame;
  FrameBuilder builder({.content = content::track});
  const std::array other{Hit{.wire = 0, .track = 9}};
  builder.add(0, 0, 0, other, frame);
  builder.add(0, 1, 0, hits, frame);
  builder.add(0, 2, 0, other, frame);
  builder.flush(frame);
  return frame;
}

void expect_plain_counts(HitCounts& counts, const Chamber& chamber, std::span<const Hit> in,
                         std::span<const Hit> out) {
  const Bytes in_frame = frame_of(in);
  counts.count(chamber, view_frame(in_frame), view_frame(frame_of(out)), 1);
  const auto expect = [&](HitCounts::Hits hits, auto is_counted) {
    EXPECT_EQ(hits.in, std::ranges::count_if(in, is_counted));
    EXPECT_EQ(hits.out, std::ranges::count_if(out, is_counted));
  };

  std::map<std::int32_t, std::size_t> first_hits;
  for (std::size_t i = 0; i < in.size(); ++i)
    if (in[i].track != 0) first_hits.try_emplace(in[i].track, 1 + i);
  std::map<std::int32_t, std::size_t> found;
  for (const HitCounts::Track& track : counts.tracks) {
    const std::int32_t number = view_frame(in_frame).track[track.first_hit];
    EXPECT_TRUE(found.try_emplace(number, track.first_hit).second);
    expect(track.hits, [&](const Hit& hit) { return hit.track == number; });
  }
  EXPECT_EQ(found, first_hits);

  for (int superlayer = 0; superlayer < std::ssize(chamber.superlayers()); ++superlayer) {
    const auto is_inside = [&](const Hit& hit) {
      return layer_of(hit.wire) < std::ssize(chamber.layers()) &&
             chamber.layers()[layer_of(hit.wire)].superlayer == superlayer;
    };
    expect(counts.superlayers[superlayer].all, is_inside);
    expect(counts.superlayers[superlayer].signal,
           [&](const Hit& hit) { return is_inside(hit) && hit.track != 0; });
  }
}

TEST(HitCounts, AreThoseOfPlainLoopsOnEachInstructionSet) {
  for (auto targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::GetChosenTarget().Update(targets);
    RandomCases random(1);
    HitCounts counts;
    for (const int hits : {700, 0, 1, 15, 16, 63, 64, 65, 128, 5000}) {
      const std::vector<Hit> in = random_hits(random, hits);
      expect_plain_counts(counts, random.chamber(), in, std::span(in).last(random.between(0, hits)));
    }
  }
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

}  // namespace
}  // namespace mdctrig::testing
