#include "mdctrig/link/sockets.hpp"

#include <malloc.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <zmq.hpp>

#include "mdctrig/io/error.hpp"
#include "mdctrig/link/keys.hpp"
#include "mdctrig/link/log.hpp"

namespace mdctrig::link {
namespace {

namespace option = zmq::sockopt;
using std::chrono::milliseconds;
constexpr auto dont_wait = zmq::recv_flags::dontwait;

/// In messages. On a plain link these queues are all that bounds memory. On an acknowledged link credit does,
/// and a peer that lets this much queue up for it is not reading.
constexpr int plain_queue = 32;
constexpr int acknowledged_receive_queue = 256;
constexpr int acknowledged_send_queue = 1 << 16;

/// What one socket may take of a `pump`, so that a flood cannot hold up the loop.
constexpr std::size_t messages_a_turn = 512;
constexpr std::size_t bytes_a_turn = 1 << 20;

/// Joins the descriptors of several sockets into one.
class Epoll {
 public:
  Epoll() : descriptor_(epoll_create1(EPOLL_CLOEXEC)) {
    if (descriptor_ < 0) throw zmq::error_t();
  }
  Epoll(const Epoll&) = delete;
  ~Epoll() { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }
  /// `check` will raise `flag` when ZeroMQ has news for the socket.
  void watch(const zmq::socket_t& socket, bool& flag) const {
    epoll_event event{.events = EPOLLIN, .data = {.ptr = &flag}};
    if (epoll_ctl(descriptor_, EPOLL_CTL_ADD, socket.get(option::fd), &event) != 0) throw zmq::error_t();
    flag = true;
  }
  void forget(const zmq::socket_t& socket) const {
    epoll_ctl(descriptor_, EPOLL_CTL_DEL, socket.get(option::fd), nullptr);
  }
  void check() const {
    std::array<epoll_event, 64> events;
    const int count = epoll_wait(descriptor_, events.data(), events.size(), 0);
    for (int i = 0; i < count; ++i) *static_cast<bool*>(events[i].data.ptr) = true;
  }

 private:
  int descriptor_;
};

/// A signal handler in the host program can interrupt even a call that does not wait.
template <class Call>
auto uninterrupted(Call call) {
  for (;;) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

bool receive(zmq::socket_t& socket, zmq::message_t& message) {
  return uninterrupted([&] { return socket.recv(message, dont_wait); }).has_value();
}

/// Answers ZeroMQ's question whether a CURVE client may connect (ZAP, RFC 27).
class Doorkeeper {
 public:
  Doorkeeper(zmq::context_t& context, const Epoll& epoll, std::vector<std::string> allowed_keys)
      : socket_(context, zmq::socket_type::rep), allowed_keys_(std::move(allowed_keys)) {
    socket_.set(option::linger, 0);
    socket_.bind("inproc://zeromq.zap.01");
    epoll.watch(socket_, has_news_);
  }

  void answer() {
    if (!std::exchange(has_news_, false)) return;
    for (zmq::message_t part; receive(socket_, part);) {
      std::vector<std::string> request{part.to_string()};
      while (part.more() && receive(socket_, part)) request.push_back(part.to_string());
      const bool allowed = request.size() == 7 && request[5] == "CURVE" && allows(request[6]);
      for (const std::string& field :
           {request[0], request.at(1), std::string(allowed ? "200" : "400"), {}, {}}) {
        uninterrupted([&] { return socket_.send(zmq::buffer(field), zmq::send_flags::sndmore); });
      }
      uninterrupted([&] { return socket_.send(zmq::const_buffer(), zmq::send_flags::none); });
    }
  }

 private:
  bool allows(std::string_view key) const {
    std::array<char, 41> text{};
    return key.size() == 32 &&
           zmq_z85_encode(text.data(), reinterpret_cast<const std::uint8_t*>(key.data()), key.size()) !=
               nullptr &&
           std::ranges::find(allowed_keys_, text.data()) != allowed_keys_.end();
  }

  zmq::socket_t socket_;
  std::vector<std::string> allowed_keys_;
  bool has_news_ = false;
};

/// One endpoint's socket, and what its monitor has told of it.
struct Port {
  zmq::socket_t socket;
  zmq::socket_t monitor;
  std::string server_key;
  /// ZMQ_FD signals only changes, and any use of the socket swallows the signal. So this stays up from any
  /// signal or send until the socket is seen to have nothing.
  bool may_have_news = false;
  bool monitor_has_news = false;
  bool full = false;
  bool used = false;  ///< Otherwise it is as good as new.

  int open_connections = 0;
  std::vector<int> in_handshake;  ///< Descriptors, oldest first.
  std::string_view handshake_fault;
  Time failing_since = never;
  std::string mismatch;
  Time reopen_at = never;

  /// The monitor must stop before its reader closes, or ZeroMQ's network thread blocks on it for ever.
  void close(Duration linger) {
    if (!socket) return;
    zmq_socket_monitor(socket.handle(), nullptr, 0);
    const auto limit = std::min<std::int64_t>(linger / milliseconds(1), std::numeric_limits<int>::max());
    const int linger_ms = open_connections == 0 ? 0 : static_cast<int>(limit);
    zmq_setsockopt(socket.handle(), ZMQ_LINGER, &linger_ms, sizeof linger_ms);
    socket.close();
    monitor.close();
    open_connections = 0;
    in_handshake.clear();
  }
  ~Port() { close({}); }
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
        ports_(endpoints_.size()) {
    if (!options.key.empty()) keys_ = read_secret_key(options.key);
    if (!options.allowed_keys.empty())
      doorkeeper_.emplace(context_, epoll_, read_public_keys(options.allowed_keys));
    for (std::size_t index = 0; index < ports_.size(); ++index) {
      const Endpoint& endpoint = endpoints_[index];
      if (keys_ && endpoint.side == Side::connect)
        ports_[index].server_key = read_public_key(endpoint.server_key);
      reopen(index);
    }
  }

  std::span<const Endpoint> endpoints() const override { return endpoints_; }
  Statistics& statistics() override { return statistics_; }
  int descriptor() const override { return epoll_.descriptor(); }

  Time pump(End& end, Time now) override {
    epoll_.check();
    if (doorkeeper_) doorkeeper_->answer();
    Time next = never;
    for (std::size_t index = 0; index < ports_.size(); ++index) {
      if (std::exchange(ports_[index].monitor_has_news, false)) read_monitor(index, end, now);
      if (ports_[index].may_have_news) read_messages(index, end, now);
      if (plain_) next = std::min(next, keep_calling(index, now));
    }
    next = std::min(next, end.act(now));
    for (Port& port : ports_) {
      if (port.monitor_has_news || (port.may_have_news && has_work(port) && end.wants_messages())) next = now;
    }
    if (const std::string* why = dead_end()) throw Error("{}", *why);
    return next;
  }

  bool send(const Address& to, std::span<const ByteView> pieces) override {
    Port& port = ports_[to.endpoint];
    if (port.full) return false;
    std::size_t size = 0;
    for (const ByteView piece : pieces) size += piece.size();
    zmq::message_t message(size);
    auto* place = message.data<std::byte>();
    for (const ByteView piece : pieces) place = copy_all(piece, place);

    port.may_have_news = port.used = true;
    const auto put = [&](const void* part, std::size_t length) {
      int result = 0;
      do {
        result = part == nullptr ? zmq_msg_send(message.handle(), port.socket.handle(), ZMQ_DONTWAIT)
                                 : zmq_send(port.socket.handle(), part, length, ZMQ_DONTWAIT | ZMQ_SNDMORE);
      } while (result < 0 && errno == EINTR);
      return result >= 0;
    };
    const bool sent =
        (to.routing_id.empty() || put(to.routing_id.data(), to.routing_id.size())) && put(nullptr, 0);
    port.full = plain_ && !sent;
    return sent;
  }

  void reopen(std::size_t index) override {
    Port& port = ports_[index];
    Endpoint& endpoint = endpoints_[index];
    if (port.socket) {
      if (!port.used) return;
      epoll_.forget(port.socket);
      epoll_.forget(port.monitor);
      port.close(milliseconds(100));  // Time for a goodbye.
    }
    port.used = plain_;
    try {
      port.socket = make_socket(endpoint, port.server_key);
      attach_monitor(port);
      epoll_.watch(port.socket, port.may_have_news);
      if (endpoint.side == Side::connect) return port.socket.connect(endpoint.address);
      port.socket.bind(endpoint.address);
      endpoint.address = port.socket.get(option::last_endpoint);
    } catch (const zmq::error_t& error) {
      throw Error("cannot {} {}: {}", endpoint.side == Side::bind ? "listen on" : "connect to",
                  endpoint.address, error.what());
    }
  }

  std::string origin(const Address& from) const override {
    const Endpoint& endpoint = endpoints_[from.endpoint];
    if (endpoint.side == Side::connect) return endpoint.address;
    const char* host = zmq_msg_gets(message_.handle(), "Peer-Address");
    return fmt::format("{} at {}", host == nullptr ? "a peer" : host, endpoint.address);
  }

  void mismatch(std::size_t index, const std::string& why, Time now) override {
    statistics_.refused_peers.add();
    if (endpoints_[index].side == Side::connect) ports_[index].mismatch = why;
    if (dead_end() == nullptr) log_.write(Severity::warning, why, now);
  }

  bool close(Duration patience) override {
    const Time start = Clock::now();
    for (Port& port : ports_) port.close(patience);
    doorkeeper_.reset();
    context_.close();
    // ZeroMQ does not say whether it gave up, but it returns early unless it did.
    return Clock::now() - start < patience - milliseconds(2);
  }

 private:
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

  void attach_monitor(Port& port) {
    const std::string address = fmt::format("inproc://monitor-{}", ++monitors_);
    constexpr int events = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_CONNECTED | ZMQ_EVENT_DISCONNECTED |
                           ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                           ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
    if (zmq_socket_monitor(port.socket.handle(), address.c_str(), events) != 0) throw zmq::error_t();
    port.monitor = zmq::socket_t(context_, zmq::socket_type::pair);
    port.monitor.set(option::linger, 0);
    port.monitor.set(option::rcvhwm, 0);
    port.monitor.connect(address);
    epoll_.watch(port.monitor, port.monitor_has_news);
  }

  /// Whether a message waits or a full socket has room again. Asking also takes in ZeroMQ's pending signals.
  static bool has_work(Port& port) {
    const int events = uninterrupted([&] { return port.socket.get(option::events); });
    const bool has_room_again = (events & ZMQ_POLLOUT) != 0 && std::exchange(port.full, false);
    port.may_have_news = (events & ZMQ_POLLIN) != 0;
    return port.may_have_news || has_room_again;
  }

  void read_messages(std::size_t index, End& end, Time now) {
    Port& port = ports_[index];
    if (plain_ && role_ == Role::sender) return;  // A PUSH socket cannot be read.
    const bool router = !plain_ && endpoints_[index].side == Side::bind;
    Address from{index};
    for (std::size_t messages = 0, bytes = 0;
         messages < messages_a_turn && bytes < bytes_a_turn && end.wants_messages(); ++messages) {
      if (!receive(port.socket, message_)) {
        port.may_have_news = false;
        break;
      }
      if (router) from.routing_id = message_.to_string_view();
      // A message should have one part. If it has more, each is judged on its own, so none goes unnoticed.
      for (bool first = !router; first || (message_.more() && receive(port.socket, message_));
           first = false) {
        bytes += message_.size();
        end.take_message(from, {message_.data<std::byte>(), message_.size()}, now);
      }
    }
  }

  void read_monitor(std::size_t index, End& end, Time now) {
    Port& port = ports_[index];
    for (zmq::message_t report, address; receive(port.monitor, report) && receive(port.monitor, address);) {
      ByteView fields{report.data<std::byte>(), report.size()};
      const int event = *take<std::uint16_t>(fields);
      const int value = *take<int>(fields);
      if (event == ZMQ_EVENT_ACCEPTED || event == ZMQ_EVENT_CONNECTED) {
        ++port.open_connections;
        port.in_handshake.push_back(value);
      } else if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        if (!port.in_handshake.empty()) port.in_handshake.erase(port.in_handshake.begin());
        port.failing_since = never;
        if (plain_) statistics_.connections.add();
      } else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
        port.handshake_fault = "the connecting end's key is not among the --allowed-keys";
      } else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL) {
        port.handshake_fault = "only one end has a --key, or the --server-key is not the listener's";
      } else {
        --port.open_connections;
        port.reopen_at = now + timeout_;
        if (std::erase(port.in_handshake, value) != 0) {
          note_failed_handshake(index, now);
        } else if (endpoints_[index].side == Side::connect) {
          end.disconnected(index, now);
        }
      }
    }
    if (!plain_) return;
    std::size_t peers = 0;
    for (const Port& each : ports_) peers += each.open_connections;
    statistics_.peers.set(peers);
  }

  /// ZeroMQ gives no reason when socket types do not match: the peer just goes before the handshake ends.
  void note_failed_handshake(std::size_t index, Time now) {
    Port& port = ports_[index];
    std::string why(std::exchange(port.handshake_fault, {}));
    if (why.empty()) {
      why = fmt::format("the peer may use the other link kind (this end's is {}){}, or other keys",
                        plain_ ? "plain" : "acknowledged", plain_ ? ", go the same way" : "");
    }
    why = fmt::format("the handshake at {} failed: {}", endpoints_[index].address, why);
    // A binder that was just dying looks the same to a connector, but only once.
    port.failing_since = std::min(port.failing_since, now);
    if (endpoints_[index].side == Side::bind || now - port.failing_since >= timeout_ / 2)
      mismatch(index, why, now);
  }

  /// After an oversized message or a failed handshake ZeroMQ never reconnects. On an acknowledged link,
  /// silence brings a new socket; on a plain one, this does.
  Time keep_calling(std::size_t index, Time now) {
    Port& port = ports_[index];
    if (endpoints_[index].side == Side::bind || port.open_connections != 0) return never;
    if (now >= port.reopen_at) {
      port.reopen_at = now + timeout_;
      if (!has_work(port)) reopen(index);
    }
    return port.reopen_at;
  }

  const std::string* dead_end() const {
    const bool hopeless = on_mismatch_ == OnMismatch::throw_error && statistics_.connections.get() == 0 &&
                          std::ranges::none_of(ports_, &std::string::empty, &Port::mismatch);
    return hopeless ? &ports_.front().mismatch : nullptr;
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
  std::vector<Port> ports_;
  zmq::message_t message_;
  std::uint64_t monitors_ = 0;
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
