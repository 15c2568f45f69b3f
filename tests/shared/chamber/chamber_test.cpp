#include "mdctrig/chamber/chamber.hpp"

#include <cmath>
#include <numbers>

#include "tests/support/random_cases.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

TEST(Chamber, StcfHasItsPublishedSizeAndAColumnForEachWireNumber) {
  const Chamber& stcf = stcf_chamber();
  EXPECT_EQ(stcf.describe(), "STCF (48 layers, 11520 wires)");
  EXPECT_NEAR(stcf.layers().back().radius_mm * (1 + std::numbers::pi / 352), 827, 1);
  for (const Wire wire : RandomCases(0).event(stcf, 100)) ASSERT_EQ(stcf.cell(wire).column, number_of(wire));
}

TEST(Chamber, ColumnsFollowAzimuthAndNoTwoWiresShareACell) {
  for (int seed = 0; seed < 30; ++seed) {
    RandomCases random(seed);
    const Chamber chamber = random.chamber();
    for (const Wire wire : random.event(chamber, 100)) {
      const Cell cell = chamber.cell(wire);
      const Superlayer& superlayer = chamber.superlayers()[cell.superlayer];
      const double turns = (chamber.azimuth(wire) - chamber.layers()[superlayer.first_layer].phi0_rad) /
                           (2 * std::numbers::pi);
      const int column = static_cast<int>(std::floor(superlayer.columns * turns + 0.3001));
      ASSERT_EQ((column - cell.column) % superlayer.columns, 0);
      ASSERT_EQ(chamber.wire_at({cell.superlayer, cell.row, column}), wire);
    }
  }
}

Chamber chamber_of(std::string_view rows) {
  return load_chamber(Scratch().write(
      "g.csv", fmt::format("layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n{}", rows)));
}

TEST(Chamber, IsNamedByItsWiresAloneAndReadInAnyOrder) {
  const Chamber one = chamber_of("1,0,16,110,0,0\n0,0,8,100,0,0\n");
  const Chamber split = chamber_of("0,0,8,200,0,0\n1,1,16,210,0,0\n");
  EXPECT_EQ(one.id(), split.id());
  EXPECT_NE(one.grid_hash(), split.grid_hash());
  EXPECT_EQ(one.cell(make_wire(0, 3)).column, 6);
  EXPECT_EQ(one.wire_at({0, 0, 7}), std::nullopt);
}

TEST(Chamber, RefusesImpossibleTables) {
  EXPECT_TRUE(refuses("1 to 64 layers", [] { chamber_of(""); }));
  EXPECT_TRUE(refuses("layer 0 is missing", [] { chamber_of("1,0,8,100,0,0\n"); }));
  EXPECT_TRUE(refuses("comes twice", [] { chamber_of("0,0,8,100,0,0\n0,0,8,100,0,0\n"); }));
  EXPECT_TRUE(refuses("without gaps", [] { chamber_of("0,0,8,100,0,0\n1,2,8,110,0,0\n"); }));
  EXPECT_TRUE(refuses("8 to 1024", [] { chamber_of("0,0,1025,100,0,0\n"); }));
  EXPECT_TRUE(refuses("in radians", [] { chamber_of("0,0,8,100,0,39.3\n"); }));
  EXPECT_TRUE(
      refuses("more than 8 layers", [] { Chamber("tall", std::vector(9, Layer{0, 8, 100, 0, 0, -1, 1})); }));
}

}  // namespace
}  // namespace mdctrig::testing
