#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "mdctrig/link/connections.hpp"
#include "mdctrig/link/outbox.hpp"

namespace mdctrig::link {
namespace {

/// Answers come mostly in order, so the first entry is the one to try before a search.
template <class Map>
auto find_likely_first(Map& map, std::uint64_t key) {
  return !map.empty() && map.begin()->first == key ? map.begin() : map.find(key);
}

/// Spreads frames over the peers that have credit, and sends again what they lose or sit on.
///
/// An overdue frame goes only to a peer that is not overdue itself. Otherwise, when all receivers are slow,
/// each would be given the others' work as well.
class AcknowledgedOutbox final : public Outbox, Connections::Listener {
 public:
  AcknowledgedOutbox(const Options& options, OutboxCallbacks callbacks, Transport& transport)
      : Outbox(std::move(callbacks), transport),
        connections_(options, Role::sender, max_output_frame_bytes, transport, *this),
        log_(options.log),
        overdue_after_(options.timeout / 2) {}

  void take_message(const Address& from, const SharedBytes& message, Time now) override {
    connections_.take_message(from, message, now);
  }

  void disconnected(std::size_t endpoint, Time now) override { connections_.disconnected(endpoint, now); }

  Time act(Time now) override {
    const bool can_hand_over = peers_.size() > 1 && !frames_.empty();
    if (can_hand_over && now >= next_review_) find_overdue(now);
    dispatch(now);
    const std::size_t peers = peers_.size();
    const Time next = connections_.act(now);
    if (peers_.size() != peers) return now;  // A lost peer's frames go to the others.
    return can_hand_over ? std::min(next, next_review_) : next;
  }

  void leave(Time /*now*/) override { connections_.leave(); }

 private:
  struct InFlight {
    Load load;
    Time sent;
    bool overdue = false;
  };
  struct Peer {
    PeerId id;
    std::uint64_t max_frame_bytes;
    std::pmr::map<std::uint64_t, InFlight> in_flight;  ///< Unanswered, also if another peer has answered.
    Load credit;
    Load unanswered;
    std::size_t overdue = 0;
    std::uint64_t last_turn = 0;
  };
  enum class Reason { first_time, peer_lost, overdue };
  /// The body of the message being gathered: entries and frames that lie together in one buffer.
  struct Bundle {
    Peer* peer;
    std::span<std::byte> body;
    /// Set if the room for a header before the body is unused, so that the message needs no copy.
    std::shared_ptr<const void> owner;
  };

  void opened(PeerId peer, const Greeting& greeting) override {
    peers_.emplace(peer, Peer{peer, greeting.max_frame_bytes, decltype(Peer::in_flight)(&pool_)});
  }

  void closed(PeerId peer) override {
    const auto gone = peers_.extract(peer);
    for (const auto& sent : gone.mapped().in_flight) {
      const std::uint64_t id = sent.first;
      const bool elsewhere =
          std::ranges::any_of(peers_, [&](const auto& other) { return other.second.in_flight.contains(id); });
      overdue_.erase(id);
      if (frames_.contains(id)) (elsewhere ? overdue_ : lost_).insert(id);
    }
  }

  std::string_view received(PeerId id, MessageKind kind, const SharedBytes& body, Time now) override {
    Peer& peer = peers_.at(id);
    return read_answers(kind, body.bytes, peer.credit,
                        [&](std::uint64_t frame, std::optional<std::string_view> rejection) {
                          take_answer(peer, frame, rejection, now);
                        });
  }

  void take_answer(Peer& peer, std::uint64_t id, std::optional<std::string_view> rejection, Time now) {
    const auto sent = find_likely_first(peer.in_flight, id);
    if (sent == peer.in_flight.end()) return;
    peer.unanswered -= sent->second.load;
    peer.overdue -= sent->second.overdue;
    peer.in_flight.erase(sent);
    overdue_.erase(id);
    if (const auto frame = find_likely_first(frames_, id); frame != frames_.end())
      settle(frame, rejection, now);
  }

  void find_overdue(Time now) {
    next_review_ = now + overdue_after_ / 4;
    for (auto& [peer_id, peer] : peers_) {
      const bool was_overdue = peer.overdue != 0;
      for (auto& [id, sent] : peer.in_flight) {
        if (sent.overdue || now < sent.sent + overdue_after_) continue;
        sent.overdue = true;
        ++peer.overdue;
        if (frames_.contains(id)) overdue_.insert(id);
      }
      if (!was_overdue && peer.overdue != 0) {
        log_.write(
            Severity::warning,
            fmt::format("{} is slow; its frames are offered to the others", connections_.name(peer_id)), now);
      }
    }
  }

  void dispatch(Time now) {
    Statistics& statistics = transport_.statistics();
    statistics.resent_lost.add(resend(lost_, Reason::peer_lost, now));
    statistics.resent_overdue.add(resend(overdue_, Reason::overdue, now));
    // Lost frames come first, or a stream of small frames could keep a large one waiting for ever.
    for (auto frame = frames_.lower_bound(next_unsent_); lost_.empty() && frame != frames_.end();
         ++next_unsent_) {
      if (!add_to_bundle(frame++, Reason::first_time, now)) break;
    }
    send_bundle(now);
  }

  std::size_t resend(std::pmr::set<std::uint64_t>& ids, Reason reason, Time now) {
    const std::size_t before = ids.size();
    for (; !ids.empty(); ids.erase(ids.begin())) {
      const auto frame = frames_.find(*ids.begin());
      assert(frame != frames_.end());
      if (!add_to_bundle(frame, reason, now)) break;
    }
    return before - ids.size();
  }

  /// False if the frame must wait.
  bool add_to_bundle(Frames::iterator frame, Reason reason, Time now) {
    const auto& [id, held] = *frame;
    const std::span entry_and_frame(held.bytes.data() - sizeof(Entry), sizeof(Entry) + held.bytes.size());
    if (bundle_ && extends_bundle(entry_and_frame) && can_take(*bundle_->peer, *frame, reason)) {
      bundle_->body = {bundle_->body.data(), bundle_->body.size() + entry_and_frame.size()};
    } else {
      send_bundle(now);
      Peer* peer = choose_peer(*frame, reason);
      if (peer == nullptr) return reason != Reason::overdue && reject_if_too_large(frame, now);
      const bool in_place = held.starts_message && reason == Reason::first_time;
      bundle_ = {peer, entry_and_frame, in_place ? held.buffer->bytes : nullptr};
    }
    Peer& peer = *bundle_->peer;
    peer.in_flight.emplace_hint(peer.in_flight.end(), id, InFlight{held.load(), now});
    peer.unanswered += held.load();
    return true;
  }

  bool extends_bundle(ByteView entry_and_frame) const {
    const ByteView body = bundle_->body;
    return body.data() + body.size() == entry_and_frame.data() &&
           sizeof(MessageHeader) + body.size() + entry_and_frame.size() <= max_bundle_bytes;
  }

  static bool can_take(const Peer& peer, const Frames::value_type& frame, Reason reason) {
    if (reason == Reason::overdue && (peer.overdue != 0 || peer.in_flight.contains(frame.first)))
      return false;
    return frame.second.bytes.size() <= peer.max_frame_bytes &&
           credit_allows(peer.credit, peer.unanswered, frame.second.load());
  }

  /// The least busy, and among equals the one that has waited longest.
  Peer* choose_peer(const Frames::value_type& frame, Reason reason) {
    const auto rank = [](const Peer& peer) { return std::pair(peer.unanswered.events, peer.last_turn); };
    Peer* best = nullptr;
    for (auto& [id, peer] : peers_) {
      if (can_take(peer, frame, reason) && (best == nullptr || rank(peer) < rank(*best))) best = &peer;
    }
    if (best != nullptr) best->last_turn = ++turn_;
    return best;
  }

  bool reject_if_too_large(Frames::iterator frame, Time now) {
    std::uint64_t limit = 0;
    for (const auto& [id, peer] : peers_) limit = std::max(limit, peer.max_frame_bytes);
    const std::size_t size = frame->second.bytes.size();
    if (peers_.empty() || size <= limit) return false;
    settle(frame, fmt::format("the frame has {} bytes, and the receiver takes at most {}", size, limit), now);
    return true;
  }

  void send_bundle(Time now) {
    if (!bundle_) return;
    auto& [peer, body, owner] = *bundle_;
    if (owner) {
      const std::span message(body.data() - sizeof(MessageHeader), sizeof(MessageHeader) + body.size());
      connections_.send_in_place(peer->id, MessageKind::frames, message, std::move(owner), now);
    } else {
      connections_.send(peer->id, MessageKind::frames, std::array{ByteView(body)}, now);
    }
    bundle_.reset();
  }

  Connections connections_;
  BoundedLog log_;
  Duration overdue_after_;
  std::map<PeerId, Peer> peers_;
  std::uint64_t turn_ = 0;
  std::pmr::set<std::uint64_t> lost_{&pool_};     ///< Held, and with no peer.
  std::pmr::set<std::uint64_t> overdue_{&pool_};  ///< Held, and with a peer that is slow.
  Time next_review_{};

  std::optional<Bundle> bundle_;  ///< Only within `dispatch`.
};

}  // namespace

std::unique_ptr<Outbox> acknowledged_outbox(const Options& options, OutboxCallbacks callbacks,
                                            Transport& transport) {
  return std::make_unique<AcknowledgedOutbox>(options, std::move(callbacks), transport);
}

}  // namespace mdctrig::link
