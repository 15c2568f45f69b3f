#include "mdctrig/link/sockets.hpp"

#include <poll.h>

#include <algorithm>
#include <utility>

#include "mdctrig/io/error.hpp"
#include "mdctrig/link/log.hpp"
#include "mdctrig/link/monitored_socket.hpp"
#include "mdctrig/link/name_lookup.hpp"
#include "mdctrig/link/socket_factory.hpp"
#include "mdctrig/link/zap_handler.hpp"

namespace mdctrig::link {
namespace {

using std::chrono::milliseconds;

/// The most that one `pump` reads from one socket, so that a flood cannot hold up the loop.
constexpr std::size_t messages_a_turn = 512;
constexpr std::size_t bytes_a_turn = 1 << 20;

/// An endpoint's socket, and the state that survives when the socket is replaced.
struct EndpointState {
  std::optional<MonitoredSocket> socket;
  std::optional<NameLookup> lookup;  ///< Only for an endpoint that connects to a host name.
  std::string numeric_address;       ///< The address to use. Empty until a host name is resolved.
  std::string server_key;
  Time failing_since = never;
  Time reopen_at = never;
  std::string mismatch;
};

/// A tap also admits the program's own key, so that it works on a node whose links all connect.
std::vector<std::string> allowed_keys(const Options& options, const KeyPair& own) {
  std::vector<std::string> keys;
  if (!options.allowed_keys.empty()) keys = read_public_keys(options.allowed_keys);
  if (options.kind == Kind::tap) keys.push_back(own.public_key);
  return keys;
}

class ZmqSockets final : public Sockets {
 public:
  ZmqSockets(const Options& options, Role role, std::size_t max_frame_bytes, OnMismatch on_mismatch)
      : endpoints_(parse_endpoints(options)),
        plain_(options.kind == Kind::plain),
        role_(role),
        timeout_(options.timeout),
        on_mismatch_(on_mismatch),
        log_(options.log),
        factory_(options, role, max_frame_bytes),
        context_(static_cast<int>(options.network_threads)),
        states_(endpoints_.size()) {
    if (const auto& keys = factory_.keys())
      zap_handler_.emplace(context_, epoll_, allowed_keys(options, *keys));
    epoll_.watch(lookup_finished_->get(), may_have_lookups_);
    for (std::size_t index = 0; index < states_.size(); ++index) {
      const Endpoint& endpoint = endpoints_[index];
      EndpointState& state = states_[index];
      if (factory_.keys() && !binds(index)) state.server_key = read_public_key(endpoint.server_key);
      if (NameLookup::is_needed(endpoint)) {
        state.lookup.emplace(endpoint.address, lookup_finished_);
      } else {
        state.numeric_address = endpoint.address;
      }
      refuse_to_replace_file(endpoint);
      refuse_to_replace_listener(endpoint);
      open_socket(index, Clock::now());
    }
  }

  std::span<const Endpoint> endpoints() const override { return endpoints_; }
  Statistics& statistics() override { return statistics_; }
  int descriptor() const override { return epoll_.descriptor(); }

  Time pump(End& end, Time now) override {
    epoll_.check();
    if (zap_handler_) zap_handler_->answer();
    if (std::exchange(may_have_lookups_, false)) take_lookups(end, now);
    Time next = never;
    for (std::size_t index = 0; index < states_.size(); ++index) {
      read_monitor(index, end, now);
      if (!plain_ || role_ == Role::receiver) read_messages(index, end, now);
      if (plain_) next = std::min(next, keep_connecting(index, now));
    }
    next = std::min(next, end.act(now));
    for (EndpointState& state : states_) {
      if ((state.socket->has_work() && end.wants_messages()) || state.socket->may_have_events()) next = now;
    }
    if (all_mismatched()) throw Error("{}", states_.front().mismatch);
    return next;
  }

  bool send(const Address& to, std::span<const ByteView> pieces) override {
    return states_[to.endpoint].socket->send(to.routing_id, joined_message(pieces));
  }

  bool send_shared(const Address& to, const SharedBytes& message) override {
    return states_[to.endpoint].socket->send(to.routing_id, to_message(message));
  }

  void reopen(std::size_t index) override {
    if (!states_[index].socket->has_sent()) return;
    states_[index].socket->linger(milliseconds(100));  // Time for a goodbye.
    open_socket(index, Clock::now());
  }

  void hang_up(const Address& peer) override { states_[peer.endpoint].socket->hang_up(peer.routing_id); }

  std::string origin(const Address& from) const override {
    const std::string& address = endpoints_[from.endpoint].address;
    if (!binds(from.endpoint)) return address;
    const char* host = zmq_msg_gets(message_.handle(), "Peer-Address");
    return fmt::format("{} at {}", host == nullptr ? "a peer" : host, address);
  }

  void mismatch(std::size_t index, const std::string& why, Time now) override {
    statistics_.refused_peers.add();
    if (!binds(index)) states_[index].mismatch = why;
    if (!all_mismatched()) log_.write(Severity::warning, why, now);
  }

  bool close(Duration patience) override {
    const Time start = Clock::now();
    for (EndpointState& state : states_) state.socket->linger(patience);
    states_.clear();
    zap_handler_.reset();
    context_.close();
    // ZeroMQ does not report whether all messages left, but closing takes the full time only if some did not.
    return Clock::now() - start < patience - milliseconds(2);
  }

 private:
  bool binds(std::size_t index) const { return endpoints_[index].side == Side::bind; }

  /// Connects to the address last found, and looks the name up again in case the host has moved.
  void open_socket(std::size_t index, Time now) {
    EndpointState& state = states_[index];
    if (state.lookup) state.lookup->start();
    state.reopen_at = now + timeout_;
    replace_socket(index);
  }

  void take_lookups(End& end, Time now) {
    lookup_finished_->clear();
    for (std::size_t index = 0; index < states_.size(); ++index) {
      EndpointState& state = states_[index];
      const auto result = state.lookup ? state.lookup->take_result() : std::nullopt;
      if (!result) continue;
      if (result->address.empty()) {
        log_.write(Severity::warning, result->failure, now);
      } else if (result->address != state.numeric_address) {
        state.numeric_address = result->address;
        if (state.socket->connections() != 0) continue;
        replace_socket(index);
        end.disconnected(index, now);
      }
    }
  }

  void replace_socket(std::size_t index) {
    Endpoint& endpoint = endpoints_[index];
    EndpointState& state = states_[index];
    try {
      zmq::socket_t& socket =
          state.socket.emplace(factory_.make(context_, endpoint, state.server_key), context_, epoll_)
              .socket();
      if (state.numeric_address.empty()) return;
      if (!binds(index)) return socket.connect(state.numeric_address);
      socket.bind(endpoint.address);
      endpoint.address = socket.get(zmq::sockopt::last_endpoint);
    } catch (const zmq::error_t& error) {
      throw Error("cannot {} {}: {}", binds(index) ? "listen on" : "connect to", endpoint.address,
                  error.what());
    }
  }

  void read_messages(std::size_t index, End& end, Time now) {
    MonitoredSocket& socket = *states_[index].socket;
    const bool router = !plain_ && binds(index);
    Address from{index};
    for (std::size_t messages = 0, bytes = 0; messages < messages_a_turn && bytes < bytes_a_turn &&
                                              end.wants_messages() && socket.receive(message_);
         ++messages) {
      if (router) {
        from.routing_id = message_.to_string_view();
        socket.receive(message_);
        // Only a tap hangs up, since its readers share a limit on what is queued for them.
        if (role_ == Role::tap) socket.note_sender(from.routing_id, message_);
      }
      // A message should have one part. Further parts are handled as messages too, so that none is silently
      // lost.
      do {
        bytes += message_.size();
        end.take_message(from, from_message(message_), now);
      } while (message_.more() && socket.receive(message_));
    }
  }

  void read_monitor(std::size_t index, End& end, Time now) {
    EndpointState& state = states_[index];
    if (!state.socket->may_have_events()) return;
    for (MonitorEvent event{}; (event = state.socket->next_event()) != MonitorEvent::none;) {
      state.reopen_at = now + timeout_;
      if (event == MonitorEvent::connected) {
        state.failing_since = never;
        if (plain_) statistics_.connections.add();
      } else if (event == MonitorEvent::failed_handshake) {
        note_failed_handshake(index, now);
      } else if (!binds(index)) {
        end.disconnected(index, now);
      }
    }
    while (binds(index) && connections() > max_connections && state.socket->connections() != 0) {
      state.socket->hang_up_newest();
      mismatch(
          index,
          fmt::format("hung up at {}: a link has at most {} peers", endpoints_[index].address, max_peers),
          now);
    }
    if (plain_) statistics_.peers.set(connections());
  }

  std::size_t connections() const {
    std::size_t count = 0;
    for (const EndpointState& state : states_) count += state.socket->connections();
    return count;
  }

  void note_failed_handshake(std::size_t index, Time now) {
    EndpointState& state = states_[index];
    std::string why(state.socket->take_handshake_fault());
    if (why.empty()) {
      why = fmt::format("the peer may use the other link kind (this end's is {}){}, or other keys",
                        plain_ ? "plain" : "acknowledged", plain_ ? ", go the same way" : "");
    }
    // A listener that is exiting also fails a handshake, so a connecting end reports only failures that
    // persist.
    state.failing_since = std::min(state.failing_since, now);
    if (binds(index) || now - state.failing_since >= timeout_ / 2) {
      mismatch(index, fmt::format("the handshake at {} failed: {}", endpoints_[index].address, why), now);
    }
  }

  /// Reopens a plain link's socket while it has no connection. ZeroMQ never reconnects after an oversized
  /// message or a failed handshake. An acknowledged link needs no such help, since its timeout reopens the
  /// socket.
  Time keep_connecting(std::size_t index, Time now) {
    EndpointState& state = states_[index];
    if (binds(index) || state.socket->connections() != 0) return never;
    if (now >= state.reopen_at) {
      state.reopen_at = now + timeout_;
      if (!state.socket->has_work()) open_socket(index, now);
    }
    return state.reopen_at;
  }

  /// Whether to throw, as OnMismatch::throw_error asks.
  bool all_mismatched() const {
    return on_mismatch_ == OnMismatch::throw_error && statistics_.connections.get() == 0 &&
           std::ranges::none_of(states_, &std::string::empty, &EndpointState::mismatch);
  }

  std::vector<Endpoint> endpoints_;
  bool plain_;
  Role role_;
  Duration timeout_;

  OnMismatch on_mismatch_;
  BoundedLog log_;
  SocketFactory factory_;
  Statistics statistics_;
  Epoll epoll_;
  std::shared_ptr<const EventDescriptor> lookup_finished_ = std::make_shared<EventDescriptor>();
  bool may_have_lookups_ = false;
  zmq::context_t context_;
  /// ZeroMQ admits any key if there is no handler, so the handler is declared first and outlives the sockets.
  std::optional<ZapHandler> zap_handler_;
  std::vector<EndpointState> states_;
  zmq::message_t message_;
};

}  // namespace

std::unique_ptr<Sockets> Sockets::open(const Options& options, Role role, std::size_t max_frame_bytes,
                                       OnMismatch on_mismatch) {
  require_descriptors(descriptors_needed(options));
  return std::make_unique<ZmqSockets>(options, role, max_frame_bytes, on_mismatch);
}

void Sockets::wait(Time deadline) const {
  const Duration left = std::min<Duration>(deadline - Clock::now(), std::chrono::hours(1));
  pollfd readable{.fd = descriptor(), .events = POLLIN};
  if (left > Duration()) poll(&readable, 1, static_cast<int>(std::chrono::ceil<milliseconds>(left).count()));
}

void check_options(const Options& options) {
  if (!options.key.empty()) allowed_keys(options, read_secret_key(options.key));
  for (const Endpoint& endpoint : parse_endpoints(options)) {
    if (!endpoint.server_key.empty()) read_public_key(endpoint.server_key);
    refuse_to_replace_file(endpoint);
  }
}

}  // namespace mdctrig::link
