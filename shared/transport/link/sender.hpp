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
/// Its calls throw an Error if a frame has been rejected since the last call, after which the sender can go
/// on; if no endpoint has ever worked and each refuses the link; or if nothing moves for `patience`.
class Sender {
 public:
  explicit Sender(const Options& options, Duration patience = forever);
  Sender(Sender&&) noexcept;
  /// Gives up what is not yet acknowledged: call `finish` first.
  ~Sender();

  /// Copies the frames that lie back to back in `frames`, stamps them with this producer's identity and the
  /// time, and waits until a receiver has credit for them. Small frames go far faster many to a call.
  void send(ByteView frames);
  /// Waits until every frame so far is acknowledged or, on a plain link, queued in ZeroMQ.
  void flush();
  /// Flushes, waits until all has left this process, and says goodbye.
  void finish();

  // The same in steps, for a program that has to look up now and then. Only `flush` and `finish` report
  // rejections. A wait returns false if its `patience` ran out, and can be repeated.

  /// As `send`, but keeps what no receiver has credit for, and returns at once.
  void post(ByteView frames);
  /// Waits until no more than `most_unsent` frames have yet to be sent for the first time.
  bool await_sent(std::size_t most_unsent, Duration patience);
  /// Waits until `flush` would not.
  bool await_answers(Duration patience);
  /// Gives the last frames of a plain link this long to leave.
  void finish(Duration patience);
  /// The events of the frames that `flush` would wait for.
  std::uint64_t pending_events() const;

  std::uint64_t source() const;
  /// Any thread may read these.
  const Statistics& statistics() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::link
