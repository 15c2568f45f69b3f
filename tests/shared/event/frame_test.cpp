#include <rapidcheck.h>

#include "tests/support/frames.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

const std::vector<Event> three_events{{1, 2, 3}, {}, {4}};

std::optional<FrameFault> fault_of(ByteView bytes, std::size_t limit) {
  const auto frame = check_frame(bytes, limit);
  return frame ? std::nullopt : std::optional(frame.error());
}

TEST(Frame, HoldsWhatWasPutInHoweverItIsSplit) {
  EXPECT_TRUE(rc::check([](const std::vector<Event>& events, std::uint8_t per_frame) {
    RC_PRE(!events.empty());
    const Bytes whole = frames_of(events);
    RC_ASSERT(check_frame(whole, max_input_frame_bytes).has_value());
    for (std::size_t event = 0; event < events.size(); ++event)
      RC_ASSERT(copy_of(view_frame(whole).wires_of(event)) == events[event]);
    std::vector<Event> found;
    for_each_frame(frames_of(events, per_frame % 7), [&](const Frame& part) {
      for (std::size_t event = 0; event < part.header.events; ++event)
        found.push_back(copy_of(part.wires_of(event)));
    });
    RC_ASSERT(found == events);
  }));
}

TEST(Frame, NoCutOrChangedByteGoesUnnoticed) {
  Bytes frame = frames_of(three_events);
  for (std::size_t at = 0; at < frame.size(); ++at) {
    EXPECT_EQ(fault_of(std::span(frame).first(at), max_input_frame_bytes), FrameFault::cut) << at;
    frame[at] ^= std::byte{4};
    EXPECT_EQ(fault_of(frame, max_input_frame_bytes), at < 4   ? FrameFault::not_a_frame
                                                      : at < 6 ? FrameFault::newer_version
                                                               : FrameFault::corrupt)
        << at;
    frame[at] ^= std::byte{4};
  }
  EXPECT_EQ(fault_of(frame, frame.size() - 1), FrameFault::oversized);
}

TEST(Frame, OffsetsAreCheckedEvenUnderAGoodChecksum) {
  for (const auto& begin : {std::array{0U, 5U, 4U}, {1U, 2U, 4U}, {0U, 2U, 9U}}) {
    Bytes bytes;
    FrameDraft draft({.events = 2, .hits = 4}, bytes);
    std::ranges::fill(draft.bytes, std::byte{});
    std::ranges::copy(begin, draft.hit_begin.begin());
    draft.seal();
    EXPECT_EQ(fault_of(bytes, max_input_frame_bytes), FrameFault::malformed);
  }
}

TEST(FrameBuilder, ClosesAtAChangeOfRunAndAtFourMebibytes) {
  Bytes out;
  FrameBuilder builder({});
  const std::vector<Hit> many(800'000, Hit{1});
  for (const int run : {1, 2, 2, 2}) builder.add(run, 0, 0, many, out);
  builder.flush(out);
  std::vector<int> events;
  for_each_frame(out, [&](const Frame& frame) { events.push_back(frame.header.events); });
  EXPECT_EQ(events, (std::vector{1, 2, 1}));
  EXPECT_TRUE(
      refuses("event 9 has 2097152 hits", [&] { builder.add(0, 9, 0, std::vector(2 << 20, Hit{1}), out); }));
}

}  // namespace
}  // namespace mdctrig::testing
