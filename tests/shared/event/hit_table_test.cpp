// Tables in memory. tests/system/test_tables.py has the same options on CSV files.
#include "mdctrig/event/hit_table.hpp"

#include <cmath>

#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/event/event_file.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

using Counts = std::vector<std::int64_t>;

/// Builds an ArrayTable, and owns its arrays.
class Tree {
 public:
  template <class T>
  Tree& flat(const std::string& name, std::vector<T> values) {
    table_.columns.push_back({name, keep(std::move(values))});
    return *this;
  }
  Tree& flat(const std::string& name, std::vector<int> values) { return flat<int>(name, std::move(values)); }
  Tree& lists(const std::string& name, std::vector<int> values, Counts counts) {
    table_.columns.push_back({name, keep(std::move(values)), keep(std::move(counts))});
    return *this;
  }
  Tree& padded(const std::string& name, std::vector<int> values, std::size_t length) {
    table_.columns.push_back({.name = name, .values = keep(std::move(values)), .padded_length = length});
    return *this;
  }
  Tree& count(const std::string& name) {
    table_.count = name;
    return *this;
  }

  /// As a CSV, followed by the number of events.
  std::string read(const TableOptions& options = {}) const {
    std::string text;
    std::size_t events = 0;
    for (EventReader reader(table_, stcf_chamber(), {.table = options}); const auto frame = reader.next();) {
      if (text.empty()) text = hit_csv_header(frame->header.content);
      append_hit_rows(*frame, text);
      events += frame->header.events;
    }
    return text + std::to_string(events);
  }

 private:
  template <class T>
  std::span<const T> keep(std::vector<T> values) {
    const auto kept = std::make_shared<std::vector<T>>(std::move(values));
    arrays_.push_back(kept);
    return *kept;
  }
  ArrayTable table_{"tree"};
  std::vector<std::shared_ptr<void>> arrays_;
};

const std::string bare = "run,event,layer,wire,flags\n";

Tree two_hits() { return std::move(Tree().flat("layer", {1, 2}).flat("wire", {5, 6})); }

TEST(HitArrays, GoByNameInAnyLetterCase) {
  EXPECT_EQ(two_hits().flat("Event", {7, 7}).flat("Run", {1, 2}).flat("TDC", {10, 20}).read(),
            "run,event,layer,wire,tdc,flags\n1,7,1,5,10,0\n2,7,2,6,20,0\n2");
  EXPECT_TRUE(refuses("lacks these columns: event; it has layer, wire", [] { two_hits().read(); }));
}

TEST(HitArrays, TakeTheColumnsOfOneCollection) {
  Tree tree;
  tree.flat("event", {3})
      .lists("tof.layer", {0}, {1})
      .lists("tof.wire", {1}, {1})
      .lists("tof.tdc", {900}, {1});
  EXPECT_EQ(tree.read(), "run,event,layer,wire,tdc,flags\n0,3,0,1,900,0\n1");
  tree.lists("mdc.layer", {10}, {1}).lists("mdc.wire", {50}, {1});
  EXPECT_TRUE(refuses("two columns are named wire: tof.wire and mdc.wire", [&] { tree.read(); }));
  const TableOptions mdc{.columns = {{"layer", "mdc.layer"}, {"wire", "mdc.wire"}}};
  EXPECT_EQ(tree.read(mdc), bare + "0,3,10,50,0\n1");
  const std::vector<std::string> names{"tof.tdc", "mdc.wire", "mdc.layer", "mdc.adc", "event", "x"};
  EXPECT_EQ(hit_table_columns(names, mdc, "tree"),
            (std::vector<std::string>{"event", "mdc.wire", "mdc.layer", "mdc.adc"}));
}

TEST(HitArrays, NeverTakePaddingForHits) {
  Tree tree;
  tree.flat("event", {1, 2, 3})
      .padded("layer", {3, 4, 9, 4, 0, 0}, 2)
      .padded("wire", {10, 11, 20, 11, 0, 0}, 2);
  EXPECT_TRUE(refuses("may be padding", [&] { tree.read(); }));
  EXPECT_EQ(tree.flat("n", {2, 1, 0}).count("n").read(), bare + "0,1,3,10,0\n0,1,4,11,0\n0,2,9,20,0\n3");
  EXPECT_TRUE(
      refuses("entry 1: m \"3\" is outside 0 to 2", [&] { tree.flat("m", {2, 3, 0}).count("m").read(); }));
}

TEST(HitArrays, HaveAnEventInOneEntry) {
  const auto hits = [] {
    return std::move(Tree().lists("layer", {1, 2, 3}, {2, 0, 1}).lists("wire", {5, 6, 7}, {2, 0, 1}));
  };
  const std::string rows = bare + "0,7,1,5,0\n0,7,2,6,0\n0,9,3,7,0\n";
  EXPECT_EQ(hits().flat("event", {7, 8, 9}).read(), rows + "3");
  EXPECT_EQ(hits().lists("event", {7, 8, 9}, {1, 1, 1}).read(), rows + "3");
  EXPECT_EQ(hits().lists("event", {7, 7, 9}, {2, 0, 1}).read(), rows + "2");
  EXPECT_TRUE(refuses("entry 2: event \"7\" is also that of entry 0",
                      [&] { hits().flat("event", {7, 8, 7}).read(); }));
  EXPECT_TRUE(refuses("tdc has one value an entry",
                      [&] { hits().flat("event", {7, 8, 9}).flat("tdc", {1, 2, 3}).read(); }));
  EXPECT_TRUE(refuses("entry 0: tdc has 1 values, where 2",
                      [&] { hits().flat("event", {7, 8, 9}).lists("tdc", {1, 2, 3}, {1, 1, 1}).read(); }));
  EXPECT_TRUE(refuses("do not add up", [&] { hits().lists("event", {7, 8, 9}, {5, -1, -1}).read(); }));
  EXPECT_TRUE(refuses("has 3 entries, but event has 2", [&] { hits().flat("event", {7, 8}).read(); }));
}

TEST(HitArrays, RoundAndMissValuesAsACsvDoes) {
  const auto with = [](const std::string& name, auto values) {
    return std::move(two_hits().flat("event", {4, 4}).flat(name, std::move(values)));
  };
  EXPECT_EQ(with("pt_mev", std::vector{std::nan(""), 250.5}).read(),
            "run,event,layer,wire,pt_mev,flags\n0,4,1,5,0,0\n0,4,2,6,250.5,0\n1");
  const std::string timed = "run,event,layer,wire,tdc,flags\n0,4,1,5,1015,0\n0,4,2,6,-30,0\n1";
  EXPECT_EQ(with("tdc", std::vector{101.5F, -3.F}).read({.scales = {{"tdc", 10}}}), timed);
  EXPECT_EQ(with("tdc", std::vector<std::string>{" 1015", "-3e1"}).read(), timed);
  EXPECT_TRUE(refuses("entry 0: tdc \"101.5\" is not a whole number",
                      [&] { with("tdc", std::vector{101.5, 3.0}).read(); }));
  EXPECT_TRUE(
      refuses("entry 1: track is empty", [&] { with("track", std::vector{1.0, std::nan("")}).read(); }));
  EXPECT_TRUE(refuses("is not a number", [&] { with("pt_mev", std::vector{1.0, HUGE_VAL}).read(); }));
  EXPECT_TRUE(
      refuses("may have been rounded", [&] { two_hits().flat("event", std::vector{1.F, 2e7F}).read(); }));
  EXPECT_EQ(two_hits().flat("event", std::vector{UINT64_MAX, UINT64_MAX}).read(),
            bare + "0,18446744073709551615,1,5,0\n0,18446744073709551615,2,6,0\n1");
}

TEST(HitArrays, GatherAnEventFromAllOverALongTable) {
  std::vector<int> events;
  std::vector<int> channels;
  std::array<std::string, 2> rows;
  for (int row = 0; row < 1500; ++row) {
    events.push_back(row % 2);
    channels.push_back(row % 256);
    rows[row % 2] += fmt::format("0,{},{},{},0\n", row % 2, row % 256 / 128, row % 128);
  }
  EXPECT_EQ(Tree().flat("event", events).flat("id", channels).read({.columns = {{"channel", "id"}}}),
            bare + rows[0] + rows[1] + "2");
}

}  // namespace
}  // namespace mdctrig::testing
