#include "mdctrig/recording/recorder.hpp"
#include "mdctrig/recording/replay.hpp"
#include "tests/support/frames.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

TEST(Replay, PlaysFramesThatNameNoChamber) {
  Bytes frames;
  FrameBuilder builder({}, 1);
  for (const int number : {0, 1, 2}) builder.add(0, number, 0, std::array{Hit{1}}, frames);
  const Scratch scratch;
  std::size_t events = 0;
  Replay({.path = scratch.write("a.hits", frames), .repeat = 2}).play([&](ByteView due) {
    for_each_frame(due, [&](const Frame& frame) { events += frame.header.events; });
  });
  EXPECT_EQ(events, 6);
}

TEST(Replay, EndsAtOnceOnAnEmptyFile) {
  const Scratch scratch;
  Replay({.path = scratch.write("a.hits", ""), .repeat = UINT64_MAX}).play([](ByteView) { FAIL(); });
}

// If the damaged frame counted as stored, the good copy that its sender still holds would be dropped.
TEST(Recorder, DoesNotTakeAFrameWithADamagedBodyForStored) {
  Bytes frames = frames_of(std::vector<Event>{{1}, {2}}, 1);
  frames[frames.size() - 8] ^= std::byte{1};
  const Scratch scratch;
  int stored = 0;
  EXPECT_TRUE(refuses(fmt::format("the frame at byte {} is corrupt", frames.size() / 2), [&] {
    Recorder({.events = scratch.write("a.hits", frames)}, [&](const FrameHeader&) { ++stored; });
  }));
  EXPECT_EQ(stored, 1);
  EXPECT_EQ(scratch.read("a.hits").size(), frames.size());
}

}  // namespace
}  // namespace mdctrig::testing
