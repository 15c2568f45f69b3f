#include "mdctrig/table_reading/csv.hpp"

#include <hwy/targets.h>

#include "mdctrig/io/text.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

using Rows = std::vector<std::pair<std::int64_t, double>>;

Rows read_table(std::string_view text) {
  Rows table;
  read_csv(Scratch().write("t.csv", text), {{"count"}, {"size_mm"}, {"note", false}},
           [&](const TableRow& row) {
             table.emplace_back(row.integer(0, -5, std::int64_t{1} << 60), row.real(1));
           });
  return table;
}

TEST(Csv, ReadsTablesAsPeopleSaveThem) {
  for (const char* text : {
           "count,size_mm\n12,0.5\n3,20\n",
           "size_mm,other,count\n0.5,\"a,\nb\",12\n20,,3",
           "\xEF\xBB\xBF\"COUNT\";\"Size mm\"\r\n12;0,5\r\n3;20\r\n",
           "count\tsize_mm\r12\t0.5\r3\t2e1\r",
           "Count and size_mm, run 7\n\n,count,size_mm\n0,12.0,.5\n,,\n\n# later\n1,+3,20.\n",
           "# count size_mm\n1.200000000000000000e+01 5.0e-01\n3 20\n",
           " count , size_mm ,\n 12 , \"0,5\" ,\n3,20,,\n",
           "count,size_mm,note\n# log,\"HV trip\n12,0.5,\n3,20,5\" pipe\n# to 9\"\n# a \"hot\" one\n",
           "count,size_mm\n\"# saved, with quotes\",\n#4,1\n\"12\",\t0.5\n3,20\n",
           "note,count,size_mm\n#REF!,12,0.5\n#####\n# Done!,,\nx,3,20\n",
       })
    EXPECT_EQ(read_table(text), (Rows{{12, 0.5}, {3, 20}})) << text;
}

TEST(Csv, LosesNothingWhereItsBufferEnds) {
  const std::string row = "12,0.5,\"a\r\nb\"\r\n";
  constexpr std::size_t rows = 80'000;
  for (std::size_t shift = 0; shift < row.size(); ++shift) {
    std::string text = std::string(shift, ' ') + "count,size_mm,note\r\n";
    for (std::size_t i = 0; i < rows; ++i) text += row;
    std::size_t seen = 0;
    std::size_t last_line = 0;
    parse_csv(text, "t", {{"count"}}, [&](const TableRow& one) {
      seen += one.integer(0, 12, 12) / 12;
      last_line = one.line();
    });
    EXPECT_EQ(std::pair(seen, last_line), std::pair(rows, 2 * rows)) << shift;
  }
}

TEST(Csv, ReadsNumbersAlikeOnEveryInstructionSet) {
  std::mt19937_64 random(1);
  Rows table;
  std::string text = "count,size_mm\n";
  for (int row = 0; row < 5000; ++row) {
    const std::int64_t count =
        std::max<std::int64_t>(static_cast<std::int64_t>(random()) >> (4 + random() % 60), -5);
    const std::string size = fmt::format(
        "{:.{}f}", static_cast<double>(static_cast<std::int64_t>(random()) >> (20 + random() % 44)) / 1000,
        random() % 5);
    table.emplace_back(count, std::stod(size));
    text += fmt::format("{:0{}},{}\n", count, 1 + random() % 3, size);
  }
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    EXPECT_EQ(read_table(text), table) << hwy::TargetName(target);
    for (const char* bad : {"-", "1-", "--1", "1:", "/1", "1\xb0"})
      EXPECT_TRUE(refuses("is not a number", [&] { read_table(fmt::format("count,size_mm\n{},1\n", bad)); }))
          << bad;
  }
  hwy::SetSupportedTargetsForTest(0);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

TEST(Printable, IsOneLineOfValidUtf8) {
  EXPECT_EQ(printable("Gen\xe8ve\n\xc2\x85\u00e9\xed\xa0\x80\xef\xbf\xbf\xc3"),
            "Gen\ufffdve  \u00e9\ufffd\ufffd\ufffd\ufffd\ufffd");
  EXPECT_EQ(printable(std::string(399, 'a') + "\u00e9 and more"), std::string(399, 'a') + "\u00e9");
}

TEST(Csv, KeepsEveryDigitOfALargeNumber) {
  EXPECT_EQ(read_table("count,size_mm\n900719925474099301,1\n").at(0).first, 900719925474099301);
  EXPECT_EQ(read_table("count,size_mm\n1.5e+07,1\n").at(0).first, 15'000'000);  // As R writes it.
}

TEST(Csv, NamesWhatItCannotBeSureOf) {
  using namespace std::string_view_literals;
  for (const auto& bad : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"", "names these columns: count, size_mm"},
           {"count,size\n1,2\n", "names these columns: size_mm"},
           {"1,2\ncount,size_mm\n3,4\n", "no header line above the data"},
           {"count,size_mm,Count\n1,2,3\n", "two columns are named count"},
           {"count,size_mm\r\n1,2\r\n\r\n1.5,2\r\n", "line 4: count \"1.5\" is not a whole number"},
           {"count,size_mm,note\n1,2,\"a\nb\"\n-6,2,\n", "line 4: count \"-6\" is outside"},
           {"count,size_mm\n,2\n", "line 2: count is empty"},
           {"count,size_mm\n1,nan\n", "is not a number"},
           {"count,size_mm\n1\n", "has 1 cells"},
           {"count,size_mm,note\n1,2\n", "has 2 cells, but the header names 3"},
           {"other,count,size_mm\n#7,5,1\n", "line 2: this could be a comment or a row"},
           {"count,size_mm,note\n1,2,\"trip\n3,4,over\"\n", "line 2: a quotation mark opens here"},
           {"title\nx,1,2\nnote,count,size_mm\n", "line 2: there is no header line above the data"},
           {"\x1f\x8b\x08\0"sv, "gunzip"},
           {"count,size_mm\n1,2,5\n", "has 3 cells"},
           {"count;size_mm\n1.000;2\n", "could be a fraction or thousands"},
           {"count,size_mm\n\"1,000\",2\n", "could be a fraction or thousands"},
           {"count;size_mm\n1;0,5\n2;1.020\n", "mixes decimal points and commas"},
           {"count,size_mm\n1.23457E+12,2\n", "has been rounded"},
           {"count,size_mm\n1.23457e+06,2\n", "has been rounded"},
           {"count,size_mm\n9007199254740993.0,2\n", "is out of range"},
           {"count,size_mm\n1,2\n#N/A,2\n", "line 3: count \"#N/A\" is not a number"},
           {"count,size_mm\n#DIV/0!,2\n", "is not a number"},
           {"count,size_mm\n####,2\n", "is not a number"},
           {"count,size_mm\n1,\"2\n3,4\n", "quotation mark"},
           {"c\0o\0u\0"sv, "UTF-16"},
       })
    EXPECT_TRUE(refuses(bad.second, [&] { read_table(bad.first); })) << bad.first;
  EXPECT_TRUE(refuses("1 MiB", [] { read_table("count,size_mm\n" + std::string(3 << 20, '1')); }));
}

}  // namespace
}  // namespace mdctrig::testing
