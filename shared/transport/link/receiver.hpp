#pragma once

#include <limits>
#include <memory>
#include <span>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/link/options.hpp"
#include "mdctrig/link/statistics.hpp"

namespace mdctrig::link {

/// A consumer. One thread uses it at a time, and may pause for as long as it likes.
///
///     link::Receiver receiver({.endpoints = {"tcp://127.0.0.1:5556"}});
///     for (;;) {
///       for (const Frame& frame : receiver.receive()) store(frame);
///       receiver.acknowledge();
///     }
class Receiver {
 public:
  explicit Receiver(const Options& options);
  Receiver(Receiver&&) noexcept;
  /// Says goodbye. What was not acknowledged goes to another receiver, or to the next.
  ~Receiver();

  /// Waits for frames, and returns all that have come: checked, without repeats, back to back in memory, and
  /// valid until the next call. Empty if `patience` ran out. Throws an Error if no endpoint has ever worked
  /// and each refuses the link.
  std::span<const Frame> receive(Duration patience = forever);
  /// Tells the senders that the oldest frames not yet acknowledged are safe, by default all that `receive`
  /// has returned. Senders stop while 16384 events or 32 MiB await this, on either kind of link.
  void acknowledge(std::size_t frames = std::numeric_limits<std::size_t>::max());
  /// Rejects one of the frames that the last `receive` returned, for good, and logs it. `why` reaches the
  /// producer with the next `acknowledge`, which counts the frame but does not acknowledge it.
  void reject(std::size_t index, std::string_view why);
  /// Takes a frame that an earlier receiver stored as acknowledged, so that it is not returned again.
  void remember(const FrameHeader& header);

  /// Any thread may read these.
  const Statistics& statistics() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::link
