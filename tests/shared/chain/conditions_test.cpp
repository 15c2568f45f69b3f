#include "mdctrig/chain/conditions.hpp"

#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

Conditions load(std::string_view rows) {
  return load_conditions(Scratch().write("c.csv", fmt::format("condition,layer,wire,value\n{}", rows)),
                         stcf_chamber());
}

TEST(Conditions, AreReadFromATable) {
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

TEST(Conditions, ARowCanNameRangesAndWholeLayers) {
  EXPECT_TRUE(load("dead,3-4,16..17,\n") == load("dead,3,16,\ndead,3,17,\ndead,4,16,\ndead,4,17,\n"));
  EXPECT_TRUE(load("noisy,5 - 6,ALL,\n") == load("noisy,5,0-127,\nnoisy,6,0-159,\n"));
  EXPECT_EQ(load("dead,47,all,\n").dead.size(), 352);
  EXPECT_TRUE(refuses("outside 0 to 127", [&] { load("dead,5-6,100-140,\n"); }));
  EXPECT_TRUE(refuses("two rows", [&] { load("dead,0,120-7,\n"); }));
  EXPECT_TRUE(refuses("write all", [&] { load("dead,0,,\n"); }));
  EXPECT_TRUE(refuses("16..31", [&] { load("dead,0,12-Jan,\n"); }));
}

TEST(Conditions, AreWrittenAsTheyAreRead) {
  const std::string rows =
      "noisy,0,1,\ndead,3,16..31,\ndead,3,33,\ndead,4,0,\ntdc_min,,,-20\ntdc_max,,,600\nprescale,,,50\n";
  EXPECT_EQ(conditions_csv(load(rows)), "condition,layer,wire,value\n" + rows);
}

TEST(Conditions, HoldAFieldAndADriftRelation) {
  const std::string rows =
      "field,,,-1.5\ndrift_tdc_per_ns,,,-1.0170\ndrift_error_mm,,,0.12\ndrift_tdc_zero,0..46,,4950.5\ndrift_"
      "tdc_zero,47,,4940\n"
      "drift_curve,0..5,,0:0 100:3.5 400:5\ndrift_curve,6..47,,-5:0 400:9\n";
  const Conditions conditions = load(rows);
  EXPECT_EQ(conditions.field_tesla, -1.5);
  EXPECT_DOUBLE_EQ(conditions.drift->layers[5].distance_mm(250), 4.25);
  EXPECT_FALSE(conditions.affect_hits());
  EXPECT_EQ(conditions_csv(conditions), "condition,layer,wire,value\n" + rows);
  const std::string edited =
      edit_conditions("condition;layer;wire;value\n", "c.csv", stcf_chamber(), conditions);
  EXPECT_TRUE(parse_conditions(edited, "c.csv", stcf_chamber()) == conditions) << edited;

  EXPECT_TRUE(refuses("-10 to 10 tesla", [&] { load("field,,,15\n"); }));
  EXPECT_TRUE(refuses("twice", [&] { load("drift_tdc_zero,all,,0\ndrift_tdc_zero,3,,0\n"); }));
  EXPECT_TRUE(refuses("no drift_curve for layer 47",
                      [&] { load("drift_tdc_zero,all,,0\ndrift_curve,0..46,,0:0 1:1\n"); }));
  EXPECT_TRUE(refuses("never fall", [&] { load("drift_curve,all,,0:0 100:3 200:2\n"); }));
  EXPECT_TRUE(refuses("NS:MM", [&] { load("drift_curve,all,,0 100\n"); }));
  EXPECT_TRUE(refuses("beyond", [&] { load("drift_curve,all,,0:0 100:nan\n"); }));
}

}  // namespace
}  // namespace mdctrig::testing
