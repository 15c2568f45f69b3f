#include <fmt/format.h>

#include <algorithm>
#include <ranges>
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

/// Spreads frames over the peers that have credit, and resends a frame whose peer is lost or too slow.
///
/// An overdue frame goes only to a peer that has no overdue frames itself. Otherwise, when all receivers are
/// slow, each would be given the others' work as well. With `Settling::tries_others`, a rejected frame goes
/// to a peer that has not rejected it.
class AcknowledgedOutbox final : public Outbox, Connections::Listener {
 public:
  AcknowledgedOutbox(const Options& options, Settling settling, Transport& transport)
      : Outbox(std::move(settling), transport),
        connections_(options, Role::sender, max_output_frame_bytes, transport, *this),
        log_(options.log),
        timeout_(options.timeout) {}

  void take_message(const Address& from, const SharedBytes& message, Time now) override {
    connections_.take_message(from, message, now);
  }

  void disconnected(std::size_t endpoint, Time now) override { connections_.disconnected(endpoint, now); }

  Time act(Time now) override {
    const bool can_hand_over = peers_.size() > 1 && !frames_.empty();
    if (can_hand_over && now >= next_review_) find_overdue(now);
    dispatch(now);
    const std::size_t peers = peers_.size();
    Time next = connections_.act(now);
    if (!rejected_.empty()) next = std::min(next, now + timeout_ / 8);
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
    /// The frames that this peer has not answered, even if another peer has.
    std::pmr::map<std::uint64_t, InFlight> in_flight;
    Load credit;
    Load unanswered;
    std::size_t overdue = 0;
    std::uint64_t last_turn = 0;
  };
  struct Rejections {
    Time latest;
    std::string reason;
    std::vector<PeerId> peers;
  };
  enum class Reason { first_time, peer_lost, overdue, rejected };
  /// The body of the message being gathered: entries and frames that lie together in one buffer.
  struct Bundle {
    Peer* peer;
    std::span<std::byte> body;
    /// Set if there is unused room for a header before the body, so that the message can be sent without a
    /// copy.
    std::shared_ptr<const void> owner;
  };

  void opened(PeerId peer, const Greeting& greeting) override {
    peers_.emplace(peer, Peer{peer, greeting.max_frame_bytes, decltype(Peer::in_flight)(&pool_)});
    expected_peers_ = std::max(expected_peers_, peers_.size());
  }

  void closed(PeerId peer) override {
    const auto gone = peers_.extract(peer);
    for (const auto& sent : gone.mapped().in_flight) {
      const std::uint64_t id = sent.first;
      const bool elsewhere =
          std::ranges::any_of(peers_, [&](const auto& other) { return other.second.in_flight.contains(id); });
      overdue_.erase(id);
      send_again(id, elsewhere ? overdue_ : lost_);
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
    const auto frame = find_likely_first(frames_, id);
    if (frame == frames_.end()) return;
    if (rejection) return take_rejection(frame, {&peer.id, 1}, *rejection, now);
    rejections_.erase(id);
    rejected_.erase(id);
    settle(frame, std::nullopt, now);
  }

  void take_rejection(Frames::iterator frame, std::span<const PeerId> by, std::string_view reason, Time now) {
    transport_.statistics().rejected_frames.add();
    if (!settling_.tries_others) return settle(frame, reason, now);
    log_.write(Severity::warning,
               fmt::format("{} rejects a frame: {}", connections_.name(by.front()), reason), now);
    Rejections& rejections = rejections_[frame->first];
    rejections.latest = now;
    rejections.reason = reason;
    rejections.peers.append_range(by);
    rejected_.insert(frame->first);
  }

  /// Queues a frame for resending. A frame that was ever rejected goes to `rejected_` instead of `queue`,
  /// where it could hold up the frames behind it.
  void send_again(std::uint64_t id, std::pmr::set<std::uint64_t>& queue) {
    if (frames_.contains(id)) (rejections_.contains(id) ? rejected_ : queue).insert(id);
  }

  bool has_rejected(PeerId peer, std::uint64_t id) const {
    const auto found = rejections_.find(id);
    return found != rejections_.end() && std::ranges::contains(found->second.peers, peer);
  }

  /// Offers a rejected frame to another peer, or settles it as rejected if no peer is left to try. Returns
  /// false if the frame must wait.
  bool offer_or_give_up(Frames::iterator frame, Time now) {
    if (add_to_bundle(frame, Reason::rejected, now)) {
      transport_.statistics().resent_rejected.add();
      return true;
    }
    const std::uint64_t id = frame->first;
    const Rejections& rejections = rejections_.at(id);
    const auto may_take_it = [&](const Peer& peer) {
      return !has_rejected(peer.id, id) && frame->second.bytes.size() <= peer.max_frame_bytes;
    };
    const bool awaits_absent_peer = rejections.peers.size() < expected_peers_ &&
                                    (peers_.empty() || now < rejections.latest + 5 * timeout_);
    if (awaits_absent_peer || std::ranges::any_of(peers_ | std::views::values, may_take_it)) return false;
    settle(frame, rejections_.extract(id).mapped().reason, now);
    return true;
  }

  void find_overdue(Time now) {
    next_review_ = now + overdue_after_ / 4;
    for (auto& [peer_id, peer] : peers_) {
      const bool was_overdue = peer.overdue != 0;
      for (auto& [id, sent] : peer.in_flight) {
        if (sent.overdue || now < sent.sent + overdue_after_) continue;
        sent.overdue = true;
        ++peer.overdue;
        send_again(id, overdue_);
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
    std::erase_if(rejected_, [&](std::uint64_t id) { return offer_or_give_up(frames_.find(id), now); });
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

  /// Assigns a frame to a peer, and adds it to the message for that peer. Returns false if the frame must
  /// wait.
  bool add_to_bundle(Frames::iterator frame, Reason reason, Time now) {
    const auto& [id, held] = *frame;
    const std::span entry_and_frame(held.bytes.data() - sizeof(Entry), sizeof(Entry) + held.bytes.size());
    if (bundle_ && extends_bundle(entry_and_frame) && can_take(*bundle_->peer, *frame, reason)) {
      bundle_->body = {bundle_->body.data(), bundle_->body.size() + entry_and_frame.size()};
    } else {
      send_bundle(now);
      Peer* peer = choose_peer(*frame, reason);
      if (peer == nullptr) return reason < Reason::overdue && reject_if_too_large(frame, now);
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

  bool can_take(const Peer& peer, const Frames::value_type& frame, Reason reason) const {
    if (reason >= Reason::overdue &&
        (peer.overdue != 0 || peer.in_flight.contains(frame.first) || has_rejected(peer.id, frame.first)))
      return false;
    return frame.second.bytes.size() <= peer.max_frame_bytes &&
           credit_allows(peer.credit, peer.unanswered, frame.second.load());
  }

  /// The least busy peer that can take the frame, or null. Ties go to the peer that has waited longest.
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
    take_rejection(frame, std::ranges::to<std::vector>(peers_ | std::views::keys),
                   fmt::format("the frame has {} bytes, and the receiver takes at most {}", size, limit),
                   now);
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
  Duration timeout_;
  Duration overdue_after_ = timeout_ / 2;
  std::map<PeerId, Peer> peers_;
  std::uint64_t turn_ = 0;
  std::pmr::set<std::uint64_t> lost_{&pool_};     ///< Frames whose only peer was lost.
  std::pmr::set<std::uint64_t> overdue_{&pool_};  ///< Frames that a slow peer has not answered.
  /// Frames that wait for a peer that has not rejected them.
  std::pmr::set<std::uint64_t> rejected_{&pool_};
  std::map<std::uint64_t, Rejections> rejections_;  ///< For each held frame that has been rejected.
  /// The number of endpoints or, if larger, the most peers that have been connected at once.
  std::size_t expected_peers_ = transport_.endpoints().size();
  Time next_review_{};

  std::optional<Bundle> bundle_;  ///< Set only during `dispatch`.
};

}  // namespace

std::unique_ptr<Outbox> acknowledged_outbox(const Options& options, Settling settling, Transport& transport) {
  return std::make_unique<AcknowledgedOutbox>(options, std::move(settling), transport);
}

}  // namespace mdctrig::link
