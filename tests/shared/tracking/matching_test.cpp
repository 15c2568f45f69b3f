#include <gtest/gtest.h>

#include "mdctrig/evaluation/track_counter.hpp"

namespace mdctrig::testing {
namespace {

TEST(TrackMatching, FollowsTheDefinitionsInAnEventWorkedByHand) {
  struct Piece {
    int label, found_track, first_layer, layers;
  };
  // Particle 7 has track 1 and the clone 2. Particle 8 has exactly two thirds of track 3. Particle 9 has one
  // hit too few for that in track 4, which is a fake. Particle 5 has track 5, and is one layer short of
  // findable.
  constexpr std::array<Piece, 9> pieces{{{7, 2, 30, 10},
                                         {7, 1, 0, 30},
                                         {7, 0, 40, 8},
                                         {8, 3, 0, 12},
                                         {0, 3, 12, 6},
                                         {9, 4, 0, 13},
                                         {0, 4, 13, 7},
                                         {5, 5, 0, 11},
                                         {5, 5, 0, 2}}};
  FrameHeader header{.content = content::track | content::pt_mev | content::origin_mm | content::tracks |
                                content::found_track | content::outcome,
                     .events = 1};
  for (const Piece& piece : pieces) header.hits += piece.layers;
  header.rows(Table::tracks) = 5;
  Bytes bytes;
  FrameDraft draft(header, bytes);
  for_each_column([](const ColumnInfo&, auto column) { std::ranges::fill(column, 0); }, draft);
  draft.hit_begin[1] = header.hits;
  draft.track_begin[1] = 5;
  std::ranges::fill(draft.pt_mev, 1000);
  std::ranges::copy(std::array{1020, 500, 700, 700, 700}, draft.track_pt_mev.begin());
  for (std::size_t hit = 0; const auto [label, found_track, first_layer, layers] : pieces)
    for (int layer = first_layer; layer < first_layer + layers; ++layer, ++hit) {
      draft.wires[hit] = make_wire(layer, 0);
      draft.track[hit] = label;
      draft.found_track[hit] = found_track;
      if (found_track != 0) ++draft.track_hits[found_track - 1];
    }
  draft.seal();

  evaluation::TrackCounter counter(stcf_chamber(), {});
  counter.count(view_frame(bytes), view_frame(bytes), 0, 0);
  const TrackingFigures figures = counter.figures();
  EXPECT_EQ(figures.all.findable, 3);
  EXPECT_DOUBLE_EQ(figures.all.efficiency.value, 2.0 / 3);
  EXPECT_DOUBLE_EQ(figures.all.fakes.value, 1.0 / 5);
  EXPECT_DOUBLE_EQ(figures.all.clones.value, 1.0 / 5);
  EXPECT_DOUBLE_EQ(figures.signal_hits_on_tracks.value, 78.0 / 86);
  // Only particle 7 has 40 layers, and its longer track counts.
  EXPECT_NEAR(figures.all.resolutions[0], 2, 0.1);
}

}  // namespace
}  // namespace mdctrig::testing
