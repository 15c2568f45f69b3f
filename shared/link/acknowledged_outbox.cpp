#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "mdctrig/io/text.hpp"
#include "mdctrig/link/connections.hpp"
#include "mdctrig/link/outbox.hpp"

namespace mdctrig::link {
namespace {

/// Large enough that a message's fixed cost vanishes, small enough to stay in a core's cache.
constexpr std::size_t bundle_bytes = 256 << 10;
static_assert(bundle_bytes <= max_bundle_bytes);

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
  AcknowledgedOutbox(const Options& options, Outcomes outcomes, Transport& transport)
      : Outbox(std::move(outcomes), transport),
        connections_(options, Role::sender, max_output_frame_bytes, transport, *this),
        log_(options.log),
        patience_(options.timeout / 2) {}

  void take_message(const Address& from, ByteView message, Time now) override {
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
  struct Shipment {
    Load load;
    Time sent;
    bool overdue = false;
  };
  struct Peer {
    PeerId id;
    std::uint64_t max_frame_bytes;
    std::pmr::map<std::uint64_t, Shipment> shipments;  ///< Unanswered, also if another peer has answered.
    Load credit;
    Load unanswered;
    std::size_t overdue = 0;
    std::uint64_t last_turn = 0;
  };
  enum class Reason { first_time, peer_lost, overdue };

  void opened(PeerId peer, const Greeting& greeting) override {
    peers_.emplace(peer, Peer{peer, greeting.max_frame_bytes, decltype(Peer::shipments)(&pool_)});
  }

  void closed(PeerId peer) override {
    const auto gone = peers_.extract(peer);
    for (const auto& shipment : gone.mapped().shipments) {
      const std::uint64_t id = shipment.first;
      const bool elsewhere =
          std::ranges::any_of(peers_, [&](const auto& other) { return other.second.shipments.contains(id); });
      overdue_.erase(id);
      if (frames_.contains(id)) (elsewhere ? overdue_ : lost_).insert(id);
    }
  }

  std::string_view received(PeerId id, MessageKind kind, ByteView body, Time now) override {
    Peer& peer = peers_.at(id);
    if (kind == MessageKind::receipt) {
      const auto credit = take<Load>(body);
      if (!credit || body.size() % sizeof(std::uint64_t) != 0) return "it sent a malformed receipt";
      peer.credit = *credit;
      while (const auto frame = take<std::uint64_t>(body)) take_answer(peer, *frame, std::nullopt, now);
    } else if (kind == MessageKind::rejection) {
      const auto frame = take<std::uint64_t>(body);
      if (!frame) return "it sent a malformed rejection";
      take_answer(peer, *frame, printable(as_text(body)), now);
    } else {
      return "it sent a kind of message that receivers do not";
    }
    return {};
  }

  void take_answer(Peer& peer, std::uint64_t id, std::optional<std::string_view> rejection, Time now) {
    const auto shipment = find_likely_first(peer.shipments, id);
    if (shipment == peer.shipments.end()) return;
    peer.unanswered -= shipment->second.load;
    peer.overdue -= shipment->second.overdue;
    peer.shipments.erase(shipment);
    overdue_.erase(id);
    if (const auto frame = find_likely_first(frames_, id); frame != frames_.end())
      settle(frame, rejection, now);
  }

  void find_overdue(Time now) {
    next_review_ = now + patience_ / 4;
    for (auto& [peer_id, peer] : peers_) {
      const bool was_overdue = peer.overdue != 0;
      for (auto& [id, shipment] : peer.shipments) {
        if (shipment.overdue || now < shipment.sent + patience_) continue;
        shipment.overdue = true;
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
      if (!ship(frame++, Reason::first_time, now)) break;
    }
    send_bundle(now);
  }

  std::size_t resend(std::pmr::set<std::uint64_t>& ids, Reason reason, Time now) {
    const std::size_t before = ids.size();
    while (!ids.empty() && ship(frames_.find(*ids.begin()), reason, now)) ids.erase(ids.begin());
    return before - ids.size();
  }

  /// False if the frame must wait.
  bool ship(Frames::iterator frame, Reason reason, Time now) {
    const auto& [id, held] = *frame;
    const std::size_t size = sizeof(Entry) + held.bytes.size();
    if (bundle_peer_ == nullptr || bundle_size_ + size > bundle_bytes ||
        !can_take(*bundle_peer_, *frame, reason)) {
      send_bundle(now);
      bundle_peer_ = choose_peer(*frame, reason);
      if (bundle_peer_ == nullptr) return reason != Reason::overdue && reject_if_too_large(frame, now);
    }
    bundle_peer_->shipments.emplace_hint(bundle_peer_->shipments.end(), id, Shipment{held.load(), now});
    bundle_peer_->unanswered += held.load();
    bundle_.push_back({{id, held.bytes.size()}, held.bytes});
    bundle_size_ += size;
    return true;
  }

  static bool can_take(const Peer& peer, const Frames::value_type& frame, Reason reason) {
    if (reason == Reason::overdue && (peer.overdue != 0 || peer.shipments.contains(frame.first)))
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
    if (bundle_peer_ == nullptr) return;
    pieces_.clear();
    for (const auto& [entry, frame] : bundle_) {
      pieces_.push_back(bytes_of(entry));
      pieces_.push_back(frame);  // A frame's size is a multiple of 8, so it needs no padding.
    }
    connections_.send(bundle_peer_->id, MessageKind::frames, pieces_, now);
    bundle_.clear();
    bundle_size_ = 0;
    bundle_peer_ = nullptr;
  }

  Connections connections_;
  BoundedLog log_;
  Duration patience_;
  std::map<PeerId, Peer> peers_;
  std::uint64_t turn_ = 0;
  std::pmr::set<std::uint64_t> lost_{&pool_};     ///< Held, and with no peer.
  std::pmr::set<std::uint64_t> overdue_{&pool_};  ///< Held, and with a peer that is slow.
  Time next_review_{};

  // The message being gathered, within `dispatch`.
  Peer* bundle_peer_ = nullptr;
  std::vector<std::pair<Entry, ByteView>> bundle_;
  std::size_t bundle_size_ = 0;
  std::vector<ByteView> pieces_;
};

}  // namespace

std::unique_ptr<Outbox> acknowledged_outbox(const Options& options, Outcomes outcomes, Transport& transport) {
  return std::make_unique<AcknowledgedOutbox>(options, std::move(outcomes), transport);
}

}  // namespace mdctrig::link
