// Tables in memory. tests/system/test_tables.py has the same options on CSV files.
#include "mdctrig/event/hit_table.hpp"

#include <cmath>
#include <map>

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

  Tree& lend() {
    table_.outlives_reader = true;
    return *this;
  }

  /// Reads the table, and returns its hits as a CSV followed by the number of events.
  std::string read(const TableOptions& options = {}) const {
    std::string text;
    std::size_t events = 0;
    for (EventReader reader(table_, stcf_chamber(), {.table = options}); const auto frame = reader.next();) {
      if (text.empty()) text = HitCsvColumns::of(*frame).header();
      for (std::size_t event = 0; event < frame->header.events; ++event)
        append_hit_rows(*frame, event, HitCsvColumns::of(*frame), text);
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

TEST(HitArrays, LetAFlagOnAnyRowExcuseAForeignWire) {
  EXPECT_EQ(Tree()
                .flat("event", {1, 1})
                .flat("layer", {0, 0})
                .flat("wire", {1000, 127})
                .flat("flags", {0, 1})
                .read(),
            bare + "0,1,0,1000,1\n0,1,0,127,1\n1");
}

template <class T>
void expect_limits_of_wires() {
  const auto with_wire = [](T wire, const TableOptions& options = {}) {
    return Tree().flat("event", {4}).flat("layer", {47}).flat("wire", std::vector{wire}).read(options);
  };
  const TableOptions from_1{.count_from_1 = {"wire"}};
  EXPECT_EQ(with_wire(127), bare + "0,4,47,127,0\n1");
  EXPECT_EQ(with_wire(1, from_1), bare + "0,4,47,0,0\n1");
  EXPECT_TRUE(refuses("is outside 1 to 1024", [&] { with_wire(0, from_1); }));
  if constexpr (std::is_signed_v<T>) {
    EXPECT_TRUE(refuses("is outside 0 to 1023", [&] { with_wire(-1); }));
  }
  if constexpr (sizeof(T) > 1) {
    EXPECT_TRUE(refuses("is outside 0 to 1023", [&] { with_wire(1024); }));
    EXPECT_TRUE(refuses("entry 0: wire", [&] { with_wire(std::numeric_limits<T>::max()); }));
  }
}

TEST(HitArrays, HaveTheSameLimitsInEveryType) {
  []<class... T>(T...) { (expect_limits_of_wires<T>(), ...); }(
      std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}, std::uint8_t{}, std::uint16_t{},
      std::uint32_t{}, std::uint64_t{}, float{}, double{});
  const auto with_tdc = [](auto tdc) {
    return two_hits().flat("event", {4, 4}).flat("tdc", std::vector{tdc, tdc}).read();
  };
  EXPECT_EQ(with_tdc(std::int64_t{INT32_MIN}), with_tdc(INT32_MIN));
  EXPECT_TRUE(refuses("is outside", [&] { with_tdc(std::int64_t{INT32_MIN} - 1); }));
  EXPECT_TRUE(refuses("is outside", [&] { with_tdc(UINT32_MAX); }));
  EXPECT_TRUE(refuses("entry 0: tdc", [&] { with_tdc(UINT64_MAX); }));
}

/// In this table the run, event and flags each change at different rows. Earlier events come back late in the
/// table, and one late row has a missing value.
TEST(HitArrays, AreReadAlikeWhetherLentOrCopied) {
  constexpr int rows = 140'000;
  std::vector<int> runs, events, flags, tdc;
  std::vector<float> pt;
  using Name = std::pair<int, int>;
  std::vector<Name> order;
  std::map<Name, std::vector<int>> rows_of;
  for (int row = 0; row < rows; ++row) {
    const Name name{row / 1001 % 25, row / 333 % 75};
    runs.push_back(name.first);
    events.push_back(name.second);
    flags.push_back(row % 777 == 500 ? 256 : 0);
    tdc.push_back(row);
    pt.push_back(row == 100'000 ? std::nanf("") : static_cast<float>(row));
    if (!rows_of.contains(name)) order.push_back(name);
    rows_of[name].push_back(row);
  }
  std::string expected = "run,event,layer,wire,tdc,pt_mev,flags\n";
  for (const Name& name : order) {
    const bool flagged = std::ranges::any_of(rows_of[name], [&](int row) { return flags[row] != 0; });
    for (const int row : rows_of[name])
      expected += fmt::format("{},{},0,127,{},{},{}\n", name.first, name.second, row,
                              row == 100'000 ? 0 : row, flagged ? 256 : 0);
  }
  expected += std::to_string(order.size());

  Tree tree;
  tree.flat("run", runs).flat("event", events).flat("flags", flags).flat("tdc", tdc).flat("pt_mev", pt);
  tree.flat("layer", std::vector(rows, 0)).flat("wire", std::vector(rows, 127));
  EXPECT_TRUE(tree.read() == expected);
  EXPECT_TRUE(tree.lend().read() == expected);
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
