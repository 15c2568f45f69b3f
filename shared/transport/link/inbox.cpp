#include "mdctrig/link/inbox.hpp"

#include <utility>

#include <fmt/format.h>

namespace mdctrig::link {

Inbox::Inbox(const Options& options, InboxOptions inbox_options, Transport& transport)
    : transport_(transport),
      inbox_options_(std::move(inbox_options)),
      chamber_(options.chamber),
      rejection_log_(options.log) {}

bool Inbox::hold(Ticket& ticket, FrameHeader& header, ByteView frame, Time now) {
  const auto checked = check_header_and_size(frame, inbox_options_.max_frame_bytes);
  if (!checked) {
    queue_rejection(ticket, record_fault(ticket, frame, checked.error(), now));
    return false;
  }
  header = *checked;
  if (chamber_ != 0 && header.chamber != chamber_) {
    const auto why =
        fmt::format("the frame is of another chamber ({:016x}, not {:016x})", header.chamber, chamber_);
    transport_.statistics().foreign_frames.add();
    record_rejection(ticket, frame, "other_chamber", why, now);
    queue_rejection(ticket, why);
    return false;
  }
  ticket.source = header.source;
  ticket.sequence = header.sequence;
  ticket.events = header.events;
  ticket.bytes = header.size;
  held_ += {ticket.events, ticket.bytes};
  return true;
}

void Inbox::deliver(const Ticket& ticket, const FrameHeader& header, const SharedBytes& frame, Time now) {
  assert(reinterpret_cast<std::uintptr_t>(frame.bytes.data()) % 8 == 0);
  transport_.statistics().count_frame(ticket.events, ticket.bytes);
  inbox_options_.accept(ticket, header, frame, now);
}

void Inbox::reject(const Ticket& ticket, FrameFault fault, ByteView frame, Time now) {
  finish(ticket, record_fault(ticket, frame, fault, now));
}

void Inbox::reject(const Ticket& ticket, std::string_view why, Time now) {
  log_rejection(ticket, why, now);
  finish(ticket, why);
}

void Inbox::remember(const FrameHeader& header, Time now) {
  if (sequences_.admit(header, now) == SequenceTracker::Arrival::fresh)
    sequences_.finish(header.source, header.sequence, true);
}

std::string Inbox::record_fault(const Ticket& ticket, ByteView frame, FrameFault fault, Time now) {
  std::string why = fmt::format("the frame {}", describe(fault));
  transport_.statistics().unreadable_frames[std::to_underlying(fault)].add();
  record_rejection(ticket, frame, name(fault), why, now);
  return why;
}

void Inbox::log_rejection(const Ticket& ticket, std::string_view why, Time now) {
  rejection_log_.write(Severity::warning, fmt::format("rejected a frame from {}: {}", sender(ticket), why),
                       now);
}

void Inbox::record_rejection(const Ticket& ticket, ByteView frame, std::string_view reason,
                             std::string_view why, Time now) {
  log_rejection(ticket, why, now);
  if (inbox_options_.set_aside) inbox_options_.set_aside(frame, reason);
}

namespace {

/// The inbox of a plain link. Frames are never answered or resent, so there are no repeats, but there can be
/// gaps.
class PlainInbox final : public Inbox {
 public:
  PlainInbox(const Options& options, InboxOptions inbox_options, Transport& transport)
      : Inbox(options, std::move(inbox_options), transport), gap_log_(options.log) {}

  bool wants_messages() const override {
    return allowance_ != 0 && held().events < inbox_options_.budget.events &&
           held().bytes < inbox_options_.budget.bytes;
  }

  /// A plain sender cannot be told to stop, so we accept only as many more messages as ZeroMQ may have
  /// queued.
  void withdraw_credit() override { allowance_ = std::min<std::uint64_t>(allowance_, 256); }

  void take_message(const Address& from, const SharedBytes& message, Time now) override {
    if (allowance_ != 0) --allowance_;
    Ticket ticket{.peer = from.endpoint};
    FrameHeader header;
    if (!hold(ticket, header, message.bytes, now)) return;
    note_gap(header, now);
    deliver(ticket, header, message, now);
  }

  Time act(Time /*now*/) override { return never; }

 private:
  void finish(const Ticket& ticket, std::optional<std::string_view> /*rejection*/) override {
    release(ticket);
  }
  std::string_view sender(const Ticket& ticket) const override {
    return transport_.endpoints()[ticket.peer].address;
  }

  void note_gap(const FrameHeader& header, Time now) {
    const std::uint64_t expected = sequences_.expected(header, now);
    if (header.sequence < expected) transport_.statistics().late_frames.add();
    if (header.sequence <= expected) return;
    transport_.statistics().skipped_frames.add(header.sequence - expected);
    gap_log_.write(
        Severity::warning,
        fmt::format("frames {} to {} of source {:016x} are missing: lost, or sent to another receiver",
                    expected, header.sequence - 1, header.source),
        now);
  }

  BoundedLog gap_log_;
  std::uint64_t allowance_ = UINT64_MAX;  ///< How many more messages to accept.
};

}  // namespace

std::unique_ptr<Inbox> plain_inbox(const Options& options, InboxOptions inbox_options, Transport& transport) {
  return std::make_unique<PlainInbox>(options, std::move(inbox_options), transport);
}

std::unique_ptr<Inbox> make_inbox(const Options& options, InboxOptions inbox_options, Transport& transport) {
  return (options.kind == Kind::plain ? plain_inbox : acknowledged_inbox)(options, std::move(inbox_options),
                                                                          transport);
}

}  // namespace mdctrig::link
