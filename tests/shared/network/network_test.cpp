#include <gmock/gmock.h>

#include <numbers>

#include "mdctrig/io/error.hpp"
#include "mdctrig/network/reference.hpp"
#include "tests/support/random_network.hpp"

namespace mdctrig::network {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr int one = 1 << weight_shift;

/// A network whose score is its first hidden unit, which initially copies the first of a hit's own features.
class Scores : public ::testing::Test {
 protected:
  Scores() {
    network_.hidden_weights[0][0] = one;
    network_.score_weights[0] = 1;
  }

  std::int8_t& own_feature(int row, int offset, unsigned pattern) {
    return network_.columns[network_.column_entry(row, offset, pattern)][pooled_features];
  }

  std::vector<std::int32_t> scores(const std::vector<GatedHit>& gated, std::vector<Wire> lit = {}) const {
    for (const GatedHit& hit : gated) lit.push_back(hit.wire);
    return reference_scores(network_, stcf_chamber(), lit, gated);
  }

  Network network_{stcf_chamber()};
};

TEST_F(Scores, SeeCellsThatAreNotGatedAcrossTheSeam) {
  own_feature(1, -2, 0b100001) = 7;
  EXPECT_THAT(scores({{make_wire(1, 0)}}, {make_wire(0, 126), make_wire(5, 126)}), ElementsAre(7));
  EXPECT_THAT(scores({{make_wire(1, 0)}}, {make_wire(0, 126)}), ElementsAre(0));
}

TEST_F(Scores, SaturateAtEachAddition) {
  network_.layers[0][pooled_features] = 100;
  own_feature(0, -2, 0) = 100;
  own_feature(0, 2, 0) = -100;
  EXPECT_THAT(scores({{make_wire(0, 9)}}), ElementsAre(27));
}

TEST_F(Scores, TellTwoHitsOnAWireApartByTheirTimes) {
  network_.tdc.emplace().edges.fill(50);
  network_.tdc->bins.front()[pooled_features] = 3;
  network_.tdc->bins.back()[pooled_features] = 4;
  EXPECT_THAT(scores({{.wire = 0, .tdc = 49}, {.wire = 0, .tdc = 50}}), ElementsAre(3, 4));
}

TEST_F(Scores, HearOfASuperlayerTwoAwayOnlyThroughAnOccupiedSector) {
  network_.layers[0][0] = 50;
  network_.superlayers[1].context.weights[0][pooled_reach * pooled_features] =
      one;  // The sector straight inside.
  network_.superlayers[2].evidence.weights[0][context_reach * width] = one;
  const GatedHit inner{make_wire(0, 0)}, middle{make_wire(6, 0)}, outer{make_wire(12, 0)};
  EXPECT_THAT(scores({inner, middle, outer}), ElementsAre(0, 0, 50));
  EXPECT_THAT(scores({inner, outer}), ElementsAre(0, 0));
  EXPECT_EQ(scores({inner, inner, middle, outer}).back(), 100);
  EXPECT_EQ(scores({inner, inner, inner, middle, outer}).back(), max_activation);
}

TEST(Network, ScoresDoNotDependOnTheOrderOfHits) {
  testing::RandomCases random(1);
  for (const int largest : {4, 16, 128}) {
    const Chamber chamber = random.chamber();
    const Network network = testing::random_network(random, chamber, largest, true, true);
    const testing::Event lit = random.event(chamber, 5);
    std::vector<GatedHit> gated;
    for (const Wire wire : lit) gated.push_back({wire, random.between(-999, 999), random.between(-999, 999)});
    auto scores = reference_scores(network, chamber, lit, gated);
    EXPECT_NE(std::ranges::min(scores), std::ranges::max(scores));
    std::ranges::reverse(gated);
    std::ranges::reverse(scores);
    EXPECT_EQ(reference_scores(network, chamber, lit, gated), scores);
  }
}

TEST(Network, SectorsFollowTheAzimuthWhereverASuperlayerStarts) {
  const Chamber chamber("turned",
                        {{0, 64, 100, 0, 0, -1, 1}, {1, 1000, 200, -std::numbers::pi / 2, 0, -1, 1}});
  const Network network(chamber);
  EXPECT_EQ(network.superlayers[0].sector_of(1), 0);
  EXPECT_EQ(network.superlayers[0].sector_of(63), sectors - 1);
  EXPECT_EQ(network.superlayers[1].sector_of(0), sectors * 3 / 4);
  EXPECT_EQ(network.superlayers[1].sector_of(260), 0);
}

TEST(Network, ReadsBackAsWritten) {
  testing::RandomCases random(2);
  for (int columns = 0; columns < 4; ++columns) {
    const Chamber chamber = random.chamber();
    Network network = testing::random_network(random, chamber, 128, columns & 1, columns & 2);
    network.threshold = -columns;
    EXPECT_EQ(decode_network(encode_network(network), chamber), network);
  }
}

TEST(Network, RefusesWhatCannotRun) {
  const Chamber& chamber = stcf_chamber();
  const auto expect_refused = [&](const Bytes& bytes, const char* why) {
    EXPECT_THAT([&] { decode_network(bytes, chamber); }, ThrowsMessage<Error>(HasSubstr(why)));
  };
  const auto changed = [&](auto change) {
    Network network(chamber);
    change(network);
    return encode_network(network);
  };
  expect_refused({}, "too short");
  expect_refused(changed([](Network& n) { n.layers.pop_back(); }), "too short");
  expect_refused(changed([](Network& n) { n.superlayers.emplace_back(); }), "too long");
  expect_refused(changed([](Network& n) { n.superlayers[7].evidence.weights[7][0] = -64; }), "weight");
  expect_refused(changed([](Network& n) { n.superlayers[0].context.biases[0] = INT32_MIN; }), "bias");
  expect_refused(changed([](Network& n) { n.adc.emplace().edges[0] = 1; }), "out of order");
  expect_refused(changed([](Network& n) { n.threshold = max_score + 1; }), "threshold");
  Bytes newer = encode_network(Network(chamber));
  newer[0] = std::byte{2};
  expect_refused(newer, "design 2");

  const Chamber other("other", {{0, 64, 100, 0, 0, -1, 1}});
  EXPECT_THAT([&] { Network(other).validate(chamber); }, ThrowsMessage<Error>(HasSubstr("not for STCF")));
}

}  // namespace
}  // namespace mdctrig::network
