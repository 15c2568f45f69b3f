#include <algorithm>
#include <utility>

#include "mdctrig/link/connections.hpp"
#include "mdctrig/link/inbox.hpp"

namespace mdctrig::link {
namespace {

/// Grants credit, drops repeats and sends answers.
///
/// A repeat of a frame that is still in progress waits until the first copy is finished. Acknowledging it
/// earlier would lose the frame in a crash, and it cannot be ignored because its sender expects an answer.
class AcknowledgedInbox final : public Inbox, Connections::Listener {
 public:
  AcknowledgedInbox(const Options& options, InboxOptions inbox_options, Transport& transport)
      : Inbox(options, std::move(inbox_options), transport),
        connections_(options, options.kind == Kind::tap ? Role::tap_reader : Role::receiver,
                     inbox_options_.max_frame_bytes, transport, *this) {}

  void take_message(const Address& from, const SharedBytes& message, Time now) override {
    connections_.take_message(from, message, now);
  }

  void disconnected(std::size_t endpoint, Time now) override { connections_.disconnected(endpoint, now); }

  Time act(Time now) override {
    send_answers(now);
    const std::size_t peers = peers_.size();
    const Time next = connections_.act(now);
    return peers_.size() == peers ? next : now;  // A lost peer's credit goes to the others.
  }

  void leave(Time now) override {
    withdraw_credit();
    send_answers(now);
    connections_.leave();
  }

  void withdraw_credit() override { withdrawn_ = true; }

 private:
  struct Peer {
    Load held;
    std::optional<Load> credit;  ///< The credit last sent to the peer.
    Load most_credit;
    std::vector<std::uint64_t> acknowledged;
    std::vector<std::pair<std::uint64_t, std::string>> rejected;
  };
  struct Arrival {
    Ticket ticket;
    FrameHeader header;
    SharedBytes frame;
  };

  void opened(PeerId peer, const Greeting& /*greeting*/) override { peers_.try_emplace(peer); }
  void closed(PeerId peer) override { peers_.erase(peer); }
  std::string_view sender(const Ticket& ticket) const override { return connections_.name(ticket.peer); }

  std::string_view received(PeerId id, MessageKind kind, const SharedBytes& body, Time now) override {
    if (kind != MessageKind::frames) return "it sent a kind of message that senders do not";
    const std::string_view breach = read_frames(id, body.bytes, now);
    // A frame that is not copied keeps its whole message in memory, but credit counts only the frame. So copy
    // the new frames if they are less than half of the message.
    std::size_t fresh_bytes = 0;
    for (const Arrival& arrival : fresh_) fresh_bytes += arrival.ticket.bytes;
    const bool share = 2 * fresh_bytes >= body.bytes.size();
    for (const auto& [ticket, header, frame] : fresh_)
      deliver(ticket, header,
              share ? SharedBytes{frame.bytes, body.owner} : SharedBytes::copy_of(frame.bytes), now);
    fresh_.clear();
    return breach;
  }

  /// Adds a message's new frames to `fresh_`, and handles repeats and bad frames. Returns how the message
  /// breaks the protocol, or nothing.
  std::string_view read_frames(PeerId id, ByteView body, Time now) {
    Peer& peer = peers_.at(id);
    while (!body.empty()) {
      const auto entry = take<Entry>(body);
      if (!entry || entry->size > body.size()) return "it sent a message that ends within a frame";
      const ByteView frame = body.first(entry->size);
      body = body.subspan(std::min(body.size(), padded(frame.size())));

      Ticket ticket{.peer = id, .id = entry->id};
      FrameHeader header;
      if (!hold(ticket, header, frame, now)) continue;
      const Load load{ticket.events, ticket.bytes};
      if (!credit_allows(peer.most_credit, peer.held, load)) {
        release(ticket);
        return "it sent more than its credit";
      }
      peer.held += load;
      switch (sequences_.admit(header, now)) {
        case SequenceTracker::Arrival::fresh: fresh_.push_back({ticket, header, {frame}}); break;
        case SequenceTracker::Arrival::done: drop_repeat(ticket); break;
        case SequenceTracker::Arrival::in_progress:
          waiting_repeats_.push_back({ticket, header, SharedBytes::copy_of(frame)});
      }
    }
    return {};
  }

  void drop_repeat(const Ticket& ticket) {
    transport_.statistics().repeated_frames.add();
    answer(ticket, std::nullopt);
  }

  /// Drops each waiting repeat whose first copy was acknowledged, and delivers it if the first copy was
  /// rejected.
  void review_waiting_repeats(Time now) {
    for (Arrival& repeat : std::exchange(waiting_repeats_, {})) {
      switch (sequences_.admit(repeat.header, now)) {
        case SequenceTracker::Arrival::fresh: deliver(repeat.ticket, repeat.header, repeat.frame, now); break;
        case SequenceTracker::Arrival::done: drop_repeat(repeat.ticket); break;
        case SequenceTracker::Arrival::in_progress: waiting_repeats_.push_back(std::move(repeat));
      }
    }
  }

  void finish(const Ticket& ticket, std::optional<std::string_view> rejection) override {
    sequences_.finish(ticket.source, ticket.sequence, !rejection);
    finished_any_ = true;
    answer(ticket, rejection);
  }

  void answer(const Ticket& ticket, std::optional<std::string_view> rejection) {
    release(ticket);
    const auto peer = peers_.find(ticket.peer);
    if (peer == peers_.end()) return;
    peer->second.held -= {ticket.events, ticket.bytes};
    if (rejection) return queue_rejection(ticket, *rejection);
    peer->second.acknowledged.push_back(ticket.id);
  }

  void queue_rejection(const Ticket& ticket, std::string_view why) override {
    peers_.at(ticket.peer).rejected.emplace_back(ticket.id, why);
  }

  /// A peer's credit is the load that we hold for it, plus an equal share of the free budget. So the credits
  /// add up to the budget, a lone busy sender gradually gets nearly all of it, and several busy senders drift
  /// towards equal shares.
  Load credit_for(const Peer& peer) const {
    if (withdrawn_) return {};
    const auto share = [&](std::uint64_t budget, std::uint64_t used) {
      return (budget - std::min(budget, used) + peers_.size() - 1) / peers_.size();
    };
    return peer.held + Load{share(inbox_options_.budget.events, held().events),
                            share(inbox_options_.budget.bytes, held().bytes)};
  }

  /// With several peers, every frame changes every credit a little. Only a large change is worth a message.
  static bool differs_much(Load a, Load b) {
    const auto and_a_quarter = [](Load load) { return load + Load{load.events / 4, load.bytes / 4}; };
    return !a.within(and_a_quarter(b)) || !b.within(and_a_quarter(a));
  }

  void send_answers(Time now) {
    while (std::exchange(finished_any_, false)) review_waiting_repeats(now);
    for (auto& [id, peer] : peers_) {
      for (const auto& [frame, why] : peer.rejected) {
        connections_.send(id, MessageKind::rejection, std::array{bytes_of(frame), text_bytes(why)}, now);
      }
      peer.rejected.clear();
      const Load credit = credit_for(peer);
      if (!peer.acknowledged.empty() || !peer.credit || differs_much(*peer.credit, credit)) {
        send_receipts(id, peer, credit, now);
      }
    }
  }

  void send_receipts(PeerId id, Peer& peer, Load credit, Time now) {
    std::span<const std::uint64_t> rest = peer.acknowledged;
    do {
      const auto ids = rest.first(std::min(rest.size(), max_receipt_ids));
      connections_.send(id, MessageKind::receipt, std::array{bytes_of(credit), std::as_bytes(ids)}, now);
      rest = rest.subspan(ids.size());
    } while (!rest.empty());
    peer.acknowledged.clear();
    peer.credit = credit;
    peer.most_credit = {std::max(peer.most_credit.events, credit.events),
                        std::max(peer.most_credit.bytes, credit.bytes)};
  }

  Connections connections_;
  std::map<PeerId, Peer> peers_;
  std::vector<Arrival> fresh_;  ///< The new frames of the message being read, which owns their bytes.
  std::vector<Arrival> waiting_repeats_;
  bool finished_any_ = false;
  bool withdrawn_ = false;
};

}  // namespace

std::unique_ptr<Inbox> acknowledged_inbox(const Options& options, InboxOptions inbox_options,
                                          Transport& transport) {
  return std::make_unique<AcknowledgedInbox>(options, std::move(inbox_options), transport);
}

}  // namespace mdctrig::link
