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

  std::uint64_t source() const;
  /// Any thread may read these.
  const Statistics& statistics() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::link
