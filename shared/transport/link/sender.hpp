#pragma once

#include <memory>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/link/options.hpp"
#include "mdctrig/link/statistics.hpp"

namespace mdctrig::link {

/// A producer. One thread uses it at a time, and may pause for as long as it likes.
///
///     link::Sender sender({.endpoints = {"tcp://127.0.0.1:5555"}});
///     sender.send(frames);
///     sender.finish();
///
/// Its calls throw an Error in three cases: a frame has been rejected since the last call (the sender can
/// still be used); no endpoint has ever worked and every peer refuses the link; or there is no progress for
/// `patience`.
class Sender {
 public:
  explicit Sender(const Options& options, Duration patience = forever);
  Sender(Sender&&) noexcept;
  /// Discards frames that are not yet acknowledged, so call `finish` first.
  ~Sender();

  /// Copies the frames that lie back to back in `frames`, stamps them with this producer's identity and the
  /// time, and waits until a receiver has credit for them. Small frames are far faster if a call passes many.
  void send(ByteView frames);
  /// Waits until every frame so far is acknowledged or, on a plain link, queued in ZeroMQ.
  void flush();
  /// Flushes, waits until all frames have left this process, and says goodbye.
  void finish();

  // The calls below split sending into steps, for a program that must not block for long, for example to
  // check for signals. They leave rejections for `flush` and `finish` to report. A wait returns false if its
  // `patience` runs out, and can be repeated.

  /// As `send`, but returns at once. Frames that no receiver has credit for are queued.
  void post(ByteView frames);
  /// Waits until no more than `most_unsent` frames have yet to be sent for the first time.
  bool await_sent(std::size_t most_unsent, Duration patience);
  /// Waits until every frame is settled, so that `flush` would return at once.
  bool await_answers(Duration patience);
  /// As `finish`, but gives the last frames of a plain link only this long to leave.
  void finish(Duration patience);
  /// The number of events in frames that are not yet settled.
  std::uint64_t pending_events() const;

  std::uint64_t source() const;
  /// Any thread may read these.
  const Statistics& statistics() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::link
