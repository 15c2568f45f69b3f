// Fuzz targets for one end of a link, whose peers act as the input dictates. After they fall silent, the end
// must have dropped them all, and must hold no credit or frame that it cannot release.
#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "checks.hpp"
#include "mdctrig/event/frame_builder.hpp"
#include "mdctrig/link/inbox.hpp"
#include "mdctrig/link/outbox.hpp"
#include "mdctrig/link/sequence_tracker.hpp"
#include "targets.hpp"

namespace mdctrig::fuzz {
namespace {

using namespace mdctrig::link;
using namespace std::chrono_literals;

Bytes small_frame(const FrameHeader& header, int events) {
  Bytes frame;
  FrameBuilder builder(header);
  for (int event = 0; event < events; ++event) builder.add(0, event, 0, {}, frame);
  builder.flush(frame);
  return frame;
}

/// Plays the peers of an end that binds one endpoint and connects another.
class Peers final : public Transport {
 public:
  static constexpr int count = 4;  ///< Peer 0 is the one that the end connects to.

  explicit Peers(ByteView script) : script_(script) {}

  std::uint8_t next() { return take<std::uint8_t>(script_).value_or(0); }

  /// Runs the script. `traffic` supplies valid messages and calls, which random mutation would never find.
  void play(End& end, Role role, const std::function<void(int peer)>& traffic) {
    for (settle(end); !script_.empty(); settle(end)) {
      const std::uint8_t step = next();
      const int peer = step / 8 % count;
      switch (step % 8) {
        case 0: end.take_message(address(peer), SharedBytes::copy_of(some_bytes()), now); break;
        case 1: {
          const MessageKind kind{next()};
          say(end, peer, kind, {some_bytes()});
          break;
        }
        case 2: greet(end, peer, role, 16 * next()); break;
        case 3: now += next() * 20ms; break;
        default: traffic(peer);
      }
    }
    // The first `act` finds a peer quiet, and the second drops it.
    for (int look = 0; look < 2; ++look, settle(end)) now += 1min;
    require(statistics_.peers.get() == 0, "silent peers are dropped");
  }

  void greet(End& end, int peer, Role role, std::uint32_t timeout_ms) {
    const Greeting greeting{.role = role, .timeout_ms = timeout_ms, .max_frame_bytes = max_input_frame_bytes};
    say(end, peer, MessageKind::greeting, {bytes_of(greeting)});
  }

  void say(End& end, int peer, MessageKind kind, std::initializer_list<ByteView> body) {
    Bytes message;
    append(message, bytes_of(MessageHeader{.kind = kind, .connection = peer == 0 ? called_id_ : peer}));
    for (const ByteView piece : body) append(message, piece);
    end.take_message(address(peer), SharedBytes::copy_of(message), now);
  }

  void settle(End& end) {
    for (int turn = 0; end.act(now) <= now; ++turn) require(turn < 100, "an end does not spin");
  }

  Options options(Kind kind) const {
    return {.kind = kind, .chamber = 1, .log = [](Severity, std::string_view line) {
              require(std::ranges::none_of(line, [](unsigned char c) { return std::iscntrl(c); }),
                      "a peer cannot forge lines of the log");
            }};
  }

  std::span<const Endpoint> endpoints() const override { return endpoints_; }
  Statistics& statistics() override { return statistics_; }
  bool send(const Address& to, std::span<const ByteView> pieces) override {
    ByteView start = pieces.front();
    const MessageHeader header = take<MessageHeader>(start).value();
    if (to.endpoint == 0 && header.kind == MessageKind::greeting) called_id_ = header.connection;
    return to != address(count - 1) ||
           header.kind == MessageKind::greeting;  // The last peer's queue is full.
  }
  void reopen(std::size_t /*endpoint*/) override {}
  std::string origin(const Address& /*from*/) const override { return "peer"; }
  void mismatch(std::size_t /*endpoint*/, const std::string& /*why*/, Time /*now*/) override {}

  Time now = Time(1h);

 private:
  static Address address(int peer) { return peer == 0 ? Address{} : Address{1, std::to_string(peer)}; }

  ByteView some_bytes() {
    const std::size_t wanted = next();
    const ByteView bytes = script_.first(std::min(wanted, script_.size()));
    script_ = script_.subspan(bytes.size());
    return bytes;
  }

  ByteView script_;
  std::array<Endpoint, 2> endpoints_{{{Side::connect, "ipc://theirs"}, {Side::bind, "ipc://ours"}}};
  Statistics statistics_;
  std::uint64_t called_id_ = 0;
};

}  // namespace

bool link_receiver(ByteView input) {
  Peers peers(input);
  std::vector<Ticket> tickets;
  std::set<std::pair<std::uint64_t, std::uint64_t>> taken;
  const Time start = peers.now;
  const auto accept = [&](const Ticket& ticket, const FrameHeader& header, const SharedBytes& frame,
                          Time now) {
    require(frame.bytes.size() == header.size && header.chamber == 1, "only sound frames are taken in");
    const bool may_be_forgotten = now >= start + SequenceTracker::expiry;
    require(header.source == 0 || taken.emplace(header.source, header.sequence).second || may_be_forgotten,
            "repeats are dropped");
    tickets.push_back(ticket);
  };
  const auto inbox = make_inbox(peers.options(Kind::acknowledged), {{16, 4096}, 1024, accept}, peers);

  peers.play(*inbox, Role::sender, [&](int peer) {
    const std::uint8_t choice = peers.next();
    if (choice < 128 || tickets.empty()) {
      const Bytes frame = small_frame(
          {.source = choice % 3U, .sequence = peers.next(), .lowest_pending = peers.next(), .chamber = 1},
          1 + choice % 16);
      return peers.say(*inbox, peer, MessageKind::frames, {bytes_of(Entry{choice, frame.size()}), frame});
    }
    const auto ticket = tickets.begin() + choice % std::ssize(tickets);
    if (choice < 224) {
      inbox->acknowledge(*ticket);
    } else {
      taken.erase({ticket->source, ticket->sequence});
      inbox->reject(*ticket, "no", peers.now);
    }
    tickets.erase(ticket);
  });
  for (const Ticket& ticket : std::exchange(tickets, {})) inbox->acknowledge(ticket);
  peers.settle(*inbox);
  require(inbox->held() == Load{}, "all credit comes back");
  return !taken.empty();
}

bool link_sender(ByteView input) {
  Peers peers(input);
  std::set<std::uint64_t> pending;
  const auto settled = [&](const Ticket& origin, std::optional<std::string_view> /*rejection*/) {
    require(pending.erase(origin.id) == 1, "a frame is settled once");
  };
  const auto outbox = make_outbox(peers.options(Kind::acknowledged), {settled}, peers);
  const auto receipt = [&](int peer, std::uint64_t credit, std::uint64_t id) {
    peers.say(*outbox, peer, MessageKind::receipt, {bytes_of(Load{credit, 1 << 20}), bytes_of(id)});
  };

  peers.play(*outbox, Role::receiver, [&](int peer) {
    const std::uint8_t choice = peers.next();
    if (choice >= 128) return receipt(peer, choice % 32, outbox->lowest_pending() + peers.next() % 8);
    const Ticket origin{.id = *pending.insert(outbox->next_id()).first};
    SendBuffer frames;
    frames.copy_frame(small_frame({}, 1 + choice % 16));
    outbox->add(std::move(frames), {&origin, 1}, peers.now);
  });
  peers.greet(*outbox, 1, Role::receiver, 2000);
  receipt(1, UINT32_MAX, outbox->next_id());
  peers.settle(*outbox);
  for (const std::uint64_t id : std::set(pending)) receipt(1, UINT32_MAX, id);
  require(pending.empty() && outbox->held() == Load{}, "a working receiver gets every frame that is left");
  return peers.statistics().connections.get() > 1;
}

}  // namespace mdctrig::fuzz
