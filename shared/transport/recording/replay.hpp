#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/frame_builder.hpp"

namespace mdctrig {

struct ReplayOptions {
  std::string path;
  ReadOptions reading = {};
  double rate_hz = 0;  ///< 0 for as fast as possible.
  std::uint64_t repeat = 1;
  std::size_t events_per_frame = 64;
};

/// Thrown when a file turns out to be unreadable after its first frames have been sent.
class BrokenOff : public Error {
 public:
  using Error::Error;
};

/// Plays an event file as a producer's stream: in frames of a given size, at a given rate, over and over.
class Replay {
 public:
  using Clock = std::chrono::steady_clock;

  /// Opens the file and reads its start, so that most bad input is refused before anything is sent.
  explicit Replay(ReplayOptions options);

  /// The Chamber::id of the file's first frame, or 0 if it has none.
  std::uint64_t chamber() const { return chamber_; }
  /// Plays the whole stream, calling `send` with the frames that are due, back to back. Returns the stream's
  /// start time, which is when the first call of `send` returned.
  Clock::time_point play(const std::function<void(ByteView)>& send);

 private:
  void open();
  /// Appends about a megabyte to `frames_`. False if the file has ended.
  bool read_more();
  void pace(ByteView frames, const std::function<void(ByteView)>& send);

  ReplayOptions options_;
  std::optional<EventReader> reader_;
  FrameBuilder builder_;
  Bytes frames_;
  bool empty_;
  std::uint64_t chamber_ = 0;
  std::optional<Clock::time_point> start_;
  Clock::time_point due_;  ///< When the next frame is due.
  Clock::time_point wake_;
};

}  // namespace mdctrig
