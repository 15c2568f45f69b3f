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
  Load budget;  ///< The most that may await an answer, over all peers.
  std::size_t max_frame_bytes;
  /// Called for each new frame whose header is valid and names the link's chamber. The frame is aligned to 8,
  /// and its body is not yet checked. Every ticket must be answered exactly once.
  std::function<void(const Ticket&, const FrameHeader&, const SharedBytes&, Time)> accept;
  /// Optional. Called for each frame that the inbox rejects, with a one-word reason.
  std::function<void(ByteView, std::string_view reason)> set_aside;
};

/// The receiving end of a link. Answers go out at the next `act`.
class Inbox : public End {
 public:
  void acknowledge(const Ticket& ticket) { finish(ticket, std::nullopt); }
  /// Rejects a frame whose body is unreadable.
  void reject(const Ticket& ticket, FrameFault fault, ByteView frame, Time now);
  /// Rejects a well-formed frame that this program, or one downstream, cannot use.
  void reject(const Ticket& ticket, std::string_view why, Time now);

  /// Records a frame as already acknowledged, for example because it is in the file that we append to.
  void remember(const FrameHeader& header, Time now);
  /// Tells senders to stop sending. Frames that are already on their way still arrive.
  virtual void withdraw_credit() = 0;

  /// The frames that await an answer.
  Load held() const { return held_; }
  /// Whether less than a quarter of the budget is free, so that senders are being slowed.
  bool saturated() const {
    return !Load{held_.events * 4 / 3, held_.bytes * 4 / 3}.within(inbox_options_.budget);
  }

 protected:
  Inbox(const Options& options, InboxOptions inbox_options, Transport& transport);

  /// Checks the frame's header, fills `header` and `ticket`, and counts the frame as held. If the header is
  /// bad or names another chamber, rejects the frame and returns false.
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
/// Makes an inbox for the kind of link that `options` name.
std::unique_ptr<Inbox> make_inbox(const Options& options, InboxOptions inbox_options, Transport& transport);

}  // namespace mdctrig::link
