#include "mdctrig/link/sockets.hpp"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "mdctrig/io/error.hpp"
#include "mdctrig/link/doorkeeper.hpp"
#include "mdctrig/link/keys.hpp"
#include "mdctrig/link/log.hpp"
#include "mdctrig/link/port.hpp"

namespace mdctrig::link {
namespace {

namespace option = zmq::sockopt;
using std::chrono::milliseconds;

/// In messages. On a plain link these queues are all that bounds memory. On an acknowledged link credit does,
/// and a peer that lets this much queue up for it is not reading.
constexpr int plain_queue = 32;
constexpr int acknowledged_receive_queue = 256;
constexpr int acknowledged_send_queue = 1 << 16;

/// What one socket may take of a `pump`, so that a flood cannot hold up the loop.
constexpr std::size_t messages_a_turn = 512;
constexpr std::size_t bytes_a_turn = 1 << 20;

/// An endpoint's port, and what outlasts one socket.
struct Line {
  std::optional<Port> port;
  std::string server_key;
  Time failing_since = never;
  Time reopen_at = never;
  std::string mismatch;
};

class ZmqSockets final : public Sockets {
 public:
  ZmqSockets(const Options& options, Role role, std::size_t max_frame_bytes, OnMismatch on_mismatch)
      : endpoints_(parse_endpoints(options)),
        plain_(options.kind == Kind::plain),
        role_(role),
        timeout_(options.timeout),
        // A frame somewhat past the limit deserves a rejection that says so, not just a dropped connection.
        max_message_bytes_(role == Role::receiver ? 2 * std::max(max_frame_bytes, max_bundle_bytes)
                                                  : max_bundle_bytes),
        on_mismatch_(on_mismatch),
        log_(options.log),
        lines_(endpoints_.size()) {
    if (!options.key.empty()) keys_ = read_secret_key(options.key);
    if (!options.allowed_keys.empty())
      doorkeeper_.emplace(context_, epoll_, read_public_keys(options.allowed_keys));
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      if (keys_ && !binds(index)) lines_[index].server_key = read_public_key(endpoints_[index].server_key);
      open_port(index);
    }
  }

  std::span<const Endpoint> endpoints() const override { return endpoints_; }
  Statistics& statistics() override { return statistics_; }
  int descriptor() const override { return epoll_.descriptor(); }

  Time pump(End& end, Time now) override {
    epoll_.check();
    if (doorkeeper_) doorkeeper_->answer();
    Time next = never;
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      read_news(index, end, now);
      if (!plain_ || role_ == Role::receiver) read_messages(index, end, now);
      if (plain_) next = std::min(next, keep_calling(index, now));
    }
    next = std::min(next, end.act(now));
    for (Line& line : lines_) {
      if ((line.port->has_work() && end.wants_messages()) || line.port->may_have_news()) next = now;
    }
    if (hopeless()) throw Error("{}", lines_.front().mismatch);
    return next;
  }

  bool send(const Address& to, std::span<const ByteView> pieces) override {
    return lines_[to.endpoint].port->send(to.routing_id, pieces);
  }

  void reopen(std::size_t index) override {
    if (!lines_[index].port->has_sent()) return;
    lines_[index].port->linger(milliseconds(100));  // Time for a goodbye.
    open_port(index);
  }

  std::string origin(const Address& from) const override {
    const std::string& address = endpoints_[from.endpoint].address;
    if (!binds(from.endpoint)) return address;
    const char* host = zmq_msg_gets(message_.handle(), "Peer-Address");
    return fmt::format("{} at {}", host == nullptr ? "a peer" : host, address);
  }

  void mismatch(std::size_t index, const std::string& why, Time now) override {
    statistics_.refused_peers.add();
    if (!binds(index)) lines_[index].mismatch = why;
    if (!hopeless()) log_.write(Severity::warning, why, now);
  }

  bool close(Duration patience) override {
    const Time start = Clock::now();
    for (Line& line : lines_) line.port->linger(patience);
    lines_.clear();
    doorkeeper_.reset();
    context_.close();
    // ZeroMQ does not say whether it gave up, but it returns early unless it did.
    return Clock::now() - start < patience - milliseconds(2);
  }

 private:
  bool binds(std::size_t index) const { return endpoints_[index].side == Side::bind; }

  void open_port(std::size_t index) {
    Endpoint& endpoint = endpoints_[index];
    Line& line = lines_[index];
    try {
      zmq::socket_t& socket =
          line.port.emplace(make_socket(endpoint, line.server_key), context_, epoll_).socket();
      if (!binds(index)) return socket.connect(endpoint.address);
      socket.bind(endpoint.address);
      endpoint.address = socket.get(option::last_endpoint);
    } catch (const zmq::error_t& error) {
      throw Error("cannot {} {}: {}", binds(index) ? "listen on" : "connect to", endpoint.address,
                  error.what());
    }
  }

  zmq::socket_t make_socket(const Endpoint& endpoint, const std::string& server_key) {
    using Type = zmq::socket_type;
    const bool binds = endpoint.side == Side::bind;
    zmq::socket_t socket(context_, plain_ ? (role_ == Role::sender ? Type::push : Type::pull)
                                          : (binds ? Type::router : Type::dealer));
    socket.set(option::linger, 0);
    socket.set(option::maxmsgsize, static_cast<std::int64_t>(max_message_bytes_));
    socket.set(option::rcvhwm, plain_ ? plain_queue : acknowledged_receive_queue);
    socket.set(option::sndhwm, plain_ ? plain_queue : acknowledged_send_queue);
    socket.set(option::ipv6, endpoint.address.starts_with("tcp://["));
    // A ROUTER cannot hang up, so the kernel must clear away connections to hosts that have vanished.
    socket.set(option::tcp_keepalive, 1);
    socket.set(option::tcp_keepalive_idle, 30);
    socket.set(option::tcp_keepalive_intvl, 5);
    if (plain_ && role_ == Role::sender) socket.set(option::immediate, true);
    if (!plain_ && binds) socket.set(option::router_mandatory, true);
    if (keys_) {
      socket.set(option::curve_secretkey, keys_->secret_key);
      if (binds) {
        socket.set(option::curve_server, true);
        socket.set(option::zap_domain, "mdctrig");
      } else {
        socket.set(option::curve_publickey, keys_->public_key);
        socket.set(option::curve_serverkey, server_key);
      }
    }
    return socket;
  }

  void read_messages(std::size_t index, End& end, Time now) {
    Port& port = *lines_[index].port;
    const bool router = !plain_ && binds(index);
    Address from{index};
    for (std::size_t messages = 0, bytes = 0;
         messages < messages_a_turn && bytes < bytes_a_turn && end.wants_messages() && port.receive(message_);
         ++messages) {
      if (router) {
        from.routing_id = message_.to_string_view();
        port.receive(message_);
      }
      // A message should have one part. If it has more, each is judged on its own, so none goes unnoticed.
      do {
        bytes += message_.size();
        end.take_message(from, {message_.data<std::byte>(), message_.size()}, now);
      } while (message_.more() && port.receive(message_));
    }
  }

  void read_news(std::size_t index, End& end, Time now) {
    Line& line = lines_[index];
    for (Port::News news{}; (news = line.port->next_news()) != Port::News::none;) {
      line.reopen_at = now + timeout_;
      if (news == Port::News::connected) {
        line.failing_since = never;
        if (plain_) statistics_.connections.add();
      } else if (news == Port::News::failed_handshake) {
        note_failed_handshake(index, now);
      } else if (!binds(index)) {
        end.disconnected(index, now);
      }
    }
    if (!plain_) return;
    std::size_t peers = 0;
    for (const Line& each : lines_) peers += each.port->connections();
    statistics_.peers.set(peers);
  }

  void note_failed_handshake(std::size_t index, Time now) {
    Line& line = lines_[index];
    std::string why(line.port->take_handshake_fault());
    if (why.empty()) {
      why = fmt::format("the peer may use the other link kind (this end's is {}){}, or other keys",
                        plain_ ? "plain" : "acknowledged", plain_ ? ", go the same way" : "");
    }
    // A binder that was just dying looks the same to a connector, but only once.
    line.failing_since = std::min(line.failing_since, now);
    if (binds(index) || now - line.failing_since >= timeout_ / 2) {
      mismatch(index, fmt::format("the handshake at {} failed: {}", endpoints_[index].address, why), now);
    }
  }

  /// After an oversized message or a failed handshake ZeroMQ never reconnects. On an acknowledged link,
  /// silence brings a new socket; on a plain one, this does.
  Time keep_calling(std::size_t index, Time now) {
    Line& line = lines_[index];
    if (binds(index) || line.port->connections() != 0) return never;
    if (now >= line.reopen_at) {
      line.reopen_at = now + timeout_;
      if (!line.port->has_work()) open_port(index);
    }
    return line.reopen_at;
  }

  bool hopeless() const {
    return on_mismatch_ == OnMismatch::throw_error && statistics_.connections.get() == 0 &&
           std::ranges::none_of(lines_, &std::string::empty, &Line::mismatch);
  }

  std::vector<Endpoint> endpoints_;
  bool plain_;
  Role role_;
  Duration timeout_;
  std::size_t max_message_bytes_;
  OnMismatch on_mismatch_;
  BoundedLog log_;
  std::optional<KeyPair> keys_;
  Statistics statistics_;
  Epoll epoll_;
  zmq::context_t context_;
  /// Without it ZeroMQ would admit any key, so it outlives the ports.
  std::optional<Doorkeeper> doorkeeper_;
  std::vector<Line> lines_;
  zmq::message_t message_;
};

}  // namespace

std::unique_ptr<Sockets> Sockets::open(const Options& options, Role role, std::size_t max_frame_bytes,
                                       OnMismatch on_mismatch) {
  return std::make_unique<ZmqSockets>(options, role, max_frame_bytes, on_mismatch);
}

void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

}  // namespace mdctrig::link
