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
  explicit Receiver(Options options);
  Receiver(Receiver&&) noexcept;
  /// Says goodbye. Unacknowledged frames are resent to another receiver, or to the next one that connects.
  ~Receiver();

  /// Waits for frames, and returns all that have arrived. They are checked, free of repeats, contiguous in
  /// memory, and valid until the next call. Returns none if `patience` runs out. Throws an Error if no
  /// endpoint has ever worked and every peer refuses the link.
  std::span<const Frame> receive(Duration patience = forever);
  /// Tells the senders that the oldest `frames` unacknowledged frames are safe; by default, all that
  /// `receive` has returned. On either kind of link, senders stop while 16384 events or 32 MiB are
  /// unacknowledged.
  void acknowledge(std::size_t frames = std::numeric_limits<std::size_t>::max());
  /// Rejects frame `index` of the last `receive`, and logs it. The rejection and `why` are sent with the next
  /// `acknowledge`, whose count of frames includes the rejected one.
  void reject(std::size_t index, std::string_view why);
  /// Records that an earlier receiver has stored this frame, so that `receive` does not return it again.
  void remember(const FrameHeader& header);

  /// Any thread may read these.
  const Statistics& statistics() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::link
