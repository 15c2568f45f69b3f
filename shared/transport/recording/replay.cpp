#include "mdctrig/recording/replay.hpp"

#include <algorithm>
#include <thread>

namespace mdctrig {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t chunk_bytes = 240 << 10;
/// A file up to this size is read once, however often it is repeated.
constexpr std::size_t max_kept_bytes = 512 << 20;
/// After being held up, the stream catches up by this much at most, so that no flood follows a stall.
constexpr auto max_arrears = 20ms;
/// The shortest sleep between sends. Waking up for each small frame would cost more than handling the frame,
/// here and in every process downstream.
constexpr auto shortest_wait = 250us;

}  // namespace

Replay::Replay(ReplayOptions options)
    : options_(std::move(options)), builder_({}, options_.events_per_frame) {
  open();
  while (read_more() && options_.repeat > 1 && frames_.size() < max_kept_bytes) continue;
  empty_ = frames_.empty();
  if (!empty_) chamber_ = view_frame(frames_).header.chamber;
}

void Replay::open() { reader_.emplace(options_.path, options_.reading); }

bool Replay::read_more() {
  for (const std::size_t goal = frames_.size() + (1 << 20); reader_ && frames_.size() < goal;) {
    if (const std::optional<Frame> frame = reader_->next()) {
      for (std::size_t event = 0; event < frame->header.events; ++event) builder_.add(*frame, event, frames_);
    } else {
      builder_.flush(frames_);
      reader_.reset();
    }
  }
  return reader_.has_value();
}

Replay::Clock::time_point Replay::play(const std::function<void(ByteView)>& send) {
  const bool all_in_memory = !reader_;
  for (std::uint64_t round = 0; round < options_.repeat && !empty_; ++round) {
    if (round > 0 && !all_in_memory) {
      frames_.clear();
      open();
    }
    pace(frames_, send);
    while (reader_) {
      frames_.clear();
      try {
        read_more();
      } catch (const Error& error) {
        builder_.flush(frames_);
        pace(frames_, send);
        throw BrokenOff("{}", error.what());
      }
      pace(frames_, send);
    }
  }
  return start_.value_or(Clock::now());
}

void Replay::pace(ByteView frames, const std::function<void(ByteView)>& send) {
  const std::chrono::duration<double> event_time(options_.rate_hz == 0 ? 0 : 1 / options_.rate_hz);
  while (!frames.empty()) {
    std::this_thread::sleep_until(wake_);
    const Clock::time_point now = Clock::now();
    const Clock::time_point first_due = start_ ? std::max(due_, now - max_arrears) : now;
    std::size_t size = 0;
    std::size_t events = 0;
    do {
      const FrameHeader header = view_frame(frames.subspan(size)).header;
      if (size != 0 && size + header.size > chunk_bytes) break;
      size += header.size;
      events += header.events;
    } while (size < frames.size() && first_due + events * event_time <= now);

    send(frames.first(size));
    frames = frames.subspan(size);
    // The first `send` also waits for a receiver to connect, so the stream's clock starts when that call
    // returns.
    due_ = (start_ ? first_due : start_.emplace(Clock::now())) +
           std::chrono::round<Clock::duration>(events * event_time);
    wake_ = options_.rate_hz != 0 && due_ > now ? std::max(due_, now + shortest_wait) : now;
  }
}

}  // namespace mdctrig
