#include <algorithm>
#include <utility>

#include "mdctrig/link/connections.hpp"
#include "mdctrig/link/inbox.hpp"

namespace mdctrig::link {
namespace {

/// Grants credit, drops repeats and sends answers.
///
/// A repeat of a frame that is still in progress cannot be acknowledged, since a crash would then lose the
/// frame, nor dropped, since its id awaits an answer. It is parked until the first copy is finished.
class AcknowledgedInbox final : public Inbox, Connections::Listener {
 public:
  AcknowledgedInbox(const Options& options, Intake intake, Transport& transport)
      : Inbox(options, std::move(intake), transport),
        connections_(options, Role::receiver, intake_.max_frame_bytes, transport, *this) {}

  void take_message(const Address& from, ByteView message, Time now) override {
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
    std::optional<Load> credit;  ///< As last stated.
    Load most_credit;
    std::vector<std::uint64_t> acknowledged;
    std::vector<std::pair<std::uint64_t, std::string>> rejected;
  };
  struct Parked {
    Ticket ticket;
    FrameHeader header;
    Bytes frame;
  };

  void opened(PeerId peer, const Greeting& /*greeting*/) override { peers_.try_emplace(peer); }
  void closed(PeerId peer) override { peers_.erase(peer); }
  std::string_view sender(const Ticket& ticket) const override { return connections_.name(ticket.peer); }

  std::string_view received(PeerId id, MessageKind kind, ByteView body, Time now) override {
    if (kind != MessageKind::frames) return "it sent a kind of message that senders do not";
    Peer& peer = peers_.at(id);
    while (!body.empty()) {
      const auto entry = take<Entry>(body);
      if (!entry || entry->size > body.size()) return "it sent a message that ends within a frame";
      const ByteView frame = body.first(entry->size);
      body = body.subspan(std::min(body.size(), (frame.size() + 7) / 8 * 8));

      Ticket ticket{.peer = id, .id = entry->id};
      FrameHeader header;
      if (!hold(ticket, header, frame, now)) continue;
      const Load load{ticket.events, ticket.bytes};
      if (!credit_allows(peer.most_credit, peer.held, load)) {
        release(ticket);
        return "it sent more than its credit";
      }
      peer.held += load;
      if (!admit(ticket, header, frame, now))
        parked_.push_back({ticket, header, {frame.begin(), frame.end()}});
    }
    return {};
  }

  /// False if the frame must wait for its first copy.
  bool admit(const Ticket& ticket, const FrameHeader& header, ByteView frame, Time now) {
    switch (sources_.admit(header, now)) {
      case Sources::Verdict::in_progress: return false;
      case Sources::Verdict::fresh: deliver(ticket, header, frame, now); break;
      case Sources::Verdict::done:
        transport_.statistics().repeated_frames.add();
        answer(ticket, std::nullopt);
    }
    return true;
  }

  void finish(const Ticket& ticket, std::optional<std::string_view> rejection) override {
    sources_.finish(ticket.source, ticket.sequence, !rejection);
    finished_any_ = true;
    answer(ticket, rejection);
  }

  void answer(const Ticket& ticket, std::optional<std::string_view> rejection) {
    release(ticket);
    const auto peer = peers_.find(ticket.peer);
    if (peer == peers_.end()) return;
    peer->second.held -= {ticket.events, ticket.bytes};
    if (rejection) return turn_away(ticket, *rejection);
    peer->second.acknowledged.push_back(ticket.id);
  }

  void turn_away(const Ticket& ticket, std::string_view why) override {
    peers_.at(ticket.peer).rejected.emplace_back(ticket.id, why);
  }

  /// What a peer holds, and an equal share of what is free. So the credits add up to the budget, a lone busy
  /// sender can work its way up to nearly all of it, and busy senders drift towards equal shares.
  Load credit_for(const Peer& peer) const {
    if (withdrawn_) return {};
    const auto share = [&](std::uint64_t budget, std::uint64_t used) {
      return (budget - std::min(budget, used) + peers_.size() - 1) / peers_.size();
    };
    return peer.held +
           Load{share(intake_.budget.events, held().events), share(intake_.budget.bytes, held().bytes)};
  }

  /// With several peers, every frame changes every credit a little. Only a large change is worth a message.
  static bool differs_much(Load a, Load b) {
    const auto and_a_quarter = [](Load load) { return load + Load{load.events / 4, load.bytes / 4}; };
    return !a.within(and_a_quarter(b)) || !b.within(and_a_quarter(a));
  }

  void send_answers(Time now) {
    while (std::exchange(finished_any_, false)) {
      std::erase_if(parked_, [&](const Parked& repeat) {
        return admit(repeat.ticket, repeat.header, repeat.frame, now);
      });
    }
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
  std::vector<Parked> parked_;
  bool finished_any_ = false;
  bool withdrawn_ = false;
};

}  // namespace

std::unique_ptr<Inbox> acknowledged_inbox(const Options& options, Intake intake, Transport& transport) {
  return std::make_unique<AcknowledgedInbox>(options, std::move(intake), transport);
}

}  // namespace mdctrig::link
