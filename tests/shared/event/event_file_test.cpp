#include "mdctrig/event/event_file.hpp"

#include "mdctrig/event/event_csv.hpp"
#include "tests/support/frames.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

std::string as_csv(const std::string& path) {
  const Scratch scratch;
  EventWriter writer(scratch.path("out.CSV"));
  for (EventReader reader(path, stcf_chamber(), {.needs_raw = false}); const auto frame = reader.next();)
    writer.write(*frame);
  writer.commit();
  return scratch.read("out.CSV");
}

TEST(HitCsv, GathersEachEventsRowsByRunAndNumber) {
  EXPECT_EQ(as_csv(Scratch().write(
                "in.csv", "wire,pt_mev,layer,event,run,x\n1,,0,5,1,a\n2,0.1,0,5,-2,b\n3,250.5,1,5,1,c\n")),
            "run,event,layer,wire,pt_mev,flags\n1,5,0,1,0,0\n1,5,1,3,250.5,0\n-2,5,0,2,0.1,0\n");
}

TEST(HitCsv, CarriesTheTruthOfATrack) {
  EXPECT_EQ(as_csv(Scratch().write(
                "in.csv", "pdg,event,layer,wire,origin_mm,theta_deg\n-211,5,0,1,2.5,90\nNA,5,0,2,nan,\n")),
            "run,event,layer,wire,theta_deg,origin_mm,pdg,flags\n0,5,0,1,90,2.5,-211,0\n0,5,0,2,0,0,0,0\n");
}

TEST(HitCsv, TakesAStrayWireButNotTheWrongChamber) {
  const Scratch scratch;
  EXPECT_EQ(as_csv(scratch.write("a.csv", "event,layer,wire\n0,0,1\n1,0,128\n")),
            "run,event,layer,wire,flags\n0,0,0,1,0\n0,1,0,128,0\n");
  EXPECT_TRUE(refuses("line 3: layer 50 wire 0",
                      [&] { as_csv(scratch.write("b.csv", "event,layer,wire\n0,0,1\n0,50,0\n")); }));
}

TEST(HitsFile, IsRefusedWhereItIsCutOrOfAnotherChamber) {
  const Scratch scratch;
  const Bytes frames = frames_of(std::vector<Event>{{1}, {2}}, 1);
  const auto cut = scratch.write("cut.hits", ByteView(frames).first(frames.size() - 1));
  EXPECT_TRUE(refuses(fmt::format("cut.hits: the frame at byte {} is cut short", frames.size() / 2),
                      [&] { as_csv(cut); }));
  EXPECT_TRUE(refuses("another chamber", [&] { EventReader(cut, RandomCases(0).chamber()).next(); }));
  EXPECT_TRUE(refuses("must end in .hits or .csv", [&] { as_csv("events.root"); }));
}

// Stored files must open in every later release: add one for each new version, and never change these.
TEST(HitsFile, Version1StillOpens) {
  const std::string path = STORED_FILES "/version-1.hits";
  EXPECT_EQ(as_csv(path),
            "run,event,layer,wire,tdc,adc,track,pt_mev,flags,decision\n"
            "3,9,0,5,100,7,1,250.5,256,0x1a5128a805d3adbd\n3,9,1,5,-4,8,0,0,256,0x1a5128a805d3adbd\n");
  std::string segments;
  for (std::size_t event = 0; event < EventReader(path).next().value().header.events; ++event)
    append_result_rows(EventReader(path).next().value(), Table::segments, event, segments);
  EXPECT_EQ(segments, "3,9,0,5,0,0x000000000101\n");
}

TEST(HitsFile, TheColumnsOfRelease1Point1StillOpen) {
  const std::string table = as_csv(STORED_FILES "/all-columns-kept.hits");
  EXPECT_TRUE(
      table.starts_with("run,event,layer,wire,tdc,adc,track,pt_mev,theta_deg,origin_mm,pdg,flags,decision\n"
                        "0,0,0,76,96,105,1,376.05484,87.53252,0,13,0,0x673ca1fb8de4100b\n"));
  EXPECT_EQ(std::ranges::count(table, '\n'), 1 + 53);
}

}  // namespace
}  // namespace mdctrig::testing
