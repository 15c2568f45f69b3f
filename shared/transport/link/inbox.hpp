#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "mdctrig/link/end.hpp"
#include "mdctrig/link/log.hpp"
#include "mdctrig/link/protocol.hpp"
#include "mdctrig/link/sequence_tracker.hpp"

namespace mdctrig::link {

struct InboxOptions {
  Load budget;  ///< For all peers together: the most that may await an answer.
  std::size_t max_frame_bytes;
  /// Gets each new frame whose header is sound and of the link's chamber. It is aligned to 8, and its body is
  /// not yet checked. Every ticket must be answered, once.
  std::function<void(const Ticket&, const FrameHeader&, const SharedBytes&, Time)> accept;
  /// Optional. Gets each frame that is rejected here, with one word for the reason.
  std::function<void(ByteView, std::string_view reason)> set_aside;
};

/// The receiving end of a link. Answers go out at the next `act`.
class Inbox : public End {
 public:
  void acknowledge(const Ticket& ticket) { finish(ticket, std::nullopt); }
  /// Rejects a frame whose body is unreadable.
  void reject(const Ticket& ticket, FrameFault fault, ByteView frame, Time now);
  /// Rejects a sound frame that the program, or one further on, cannot use.
  void reject(const Ticket& ticket, std::string_view why, Time now);

  /// Takes a frame as acknowledged before, as when it is found in the file being appended to.
  void remember(const FrameHeader& header, Time now);
  /// Asks senders for nothing more. What is on its way still comes.
  virtual void withdraw_credit() = 0;

  /// The frames that await an answer.
  Load held() const { return held_; }
  /// Whether less than a quarter of the budget is free, so that senders are being slowed.
  bool saturated() const {
    return !Load{held_.events * 4 / 3, held_.bytes * 4 / 3}.within(inbox_options_.budget);
  }

 protected:
  Inbox(const Options& options, InboxOptions inbox_options, Transport& transport);

  /// Reads the header of `frame` into `header` and `ticket`, and holds the frame. Rejects it if it is unfit.
  bool hold(Ticket& ticket, FrameHeader& header, ByteView frame, Time now);
  void deliver(const Ticket& ticket, const FrameHeader& header, const SharedBytes& frame, Time now);
  void release(const Ticket& ticket) { held_ -= {ticket.events, ticket.bytes}; }

  /// Ends the work on a frame that was delivered.
  virtual void finish(const Ticket& ticket, std::optional<std::string_view> rejection) = 0;
  /// Tells the sender that a frame is rejected, if the link has a way to.
  virtual void queue_rejection(const Ticket& /*ticket*/, std::string_view /*why*/) {}
  virtual std::string_view sender(const Ticket& ticket) const = 0;

  Transport& transport_;
  InboxOptions inbox_options_;
  SequenceTracker sequences_;

 private:
  void log_rejection(const Ticket& ticket, std::string_view why, Time now);
  void record_rejection(const Ticket& ticket, ByteView frame, std::string_view reason, std::string_view why,
                        Time now);
  std::string record_fault(const Ticket& ticket, ByteView frame, FrameFault fault, Time now);

  std::uint64_t chamber_;
  BoundedLog rejection_log_;
  Load held_;
};

std::unique_ptr<Inbox> acknowledged_inbox(const Options& options, InboxOptions inbox_options,
                                          Transport& transport);
std::unique_ptr<Inbox> plain_inbox(const Options& options, InboxOptions inbox_options, Transport& transport);
/// Of the kind that `options` name.
std::unique_ptr<Inbox> make_inbox(const Options& options, InboxOptions inbox_options, Transport& transport);

}  // namespace mdctrig::link
