// Private to sockets.cpp.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "mdctrig/link/end.hpp"
#include "mdctrig/link/protocol.hpp"
#include "mdctrig/link/zmq_support.hpp"

namespace mdctrig::link {

/// One endpoint's socket, and what its monitor has told of it. It stays where it is made, as the epoll
/// points at its flags.
class Port {
 public:
  enum class News { none, connected, disconnected, failed_handshake };

  /// Takes over a socket that is not yet bound or connected.
  Port(zmq::socket_t socket, zmq::context_t& context, const Epoll& epoll)
      : socket_(std::move(socket)), monitor_(context, zmq::socket_type::pair), epoll_(epoll) {
    const std::string address = fmt::format("inproc://monitor-{}", random_id());
    constexpr int events = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_CONNECTED | ZMQ_EVENT_DISCONNECTED |
                           ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                           ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
    if (zmq_socket_monitor(socket_.handle(), address.c_str(), events) != 0) throw zmq::error_t();
    monitor_.set(zmq::sockopt::linger, 0);
    monitor_.set(zmq::sockopt::rcvhwm, 0);
    monitor_.connect(address);
    epoll_.watch(monitor_, monitor_has_news_);
    epoll_.watch(socket_, may_have_messages_);
  }
  Port(const Port&) = delete;
  ~Port() {
    // The monitor must stop before its reader closes, or ZeroMQ's network thread blocks on it for ever.
    zmq_socket_monitor(socket_.handle(), nullptr, 0);
    epoll_.forget(socket_);
    epoll_.forget(monitor_);
  }

  zmq::socket_t& socket() { return socket_; }
  int connections() const { return connections_; }
  /// If not, it is as good as new.
  bool has_sent() const { return has_sent_; }

  /// Gives what is queued this long to leave once the port is gone, if there is anyone to take it.
  void linger(Duration patience) {
    const auto limit =
        std::min<std::int64_t>(patience / std::chrono::milliseconds(1), std::numeric_limits<int>::max());
    const int milliseconds = connections_ == 0 ? 0 : static_cast<int>(limit);
    zmq_setsockopt(socket_.handle(), ZMQ_LINGER, &milliseconds, sizeof milliseconds);
  }

  bool send(std::string_view routing_id, std::span<const ByteView> pieces) {
    if (full_) return false;
    std::size_t size = 0;
    for (const ByteView piece : pieces) size += piece.size();
    zmq::message_t message(size);
    auto* place = message.data<std::byte>();
    for (const ByteView piece : pieces) place = copy_all(piece, place);

    may_have_messages_ = has_sent_ = true;
    // One full peer does not make a ROUTER full.
    if (!routing_id.empty())
      return send_part(socket_, zmq::buffer(routing_id), true) && send_part(socket_, message, false);
    full_ = !send_part(socket_, message, false);
    return !full_;
  }

  bool receive(zmq::message_t& part) {
    return may_have_messages_ = may_have_messages_ && link::receive(socket_, part);
  }

  /// Whether a message waits, or a full socket has room again. Asking takes in ZeroMQ's pending signals.
  bool has_work() {
    if (!may_have_messages_ && !full_) return false;
    const int events = uninterrupted([&] { return socket_.get(zmq::sockopt::events); });
    const bool has_room_again = (events & ZMQ_POLLOUT) != 0 && std::exchange(full_, false);
    may_have_messages_ = (events & ZMQ_POLLIN) != 0;
    return may_have_messages_ || has_room_again;
  }

  bool may_have_news() const { return monitor_has_news_; }

  /// ZeroMQ gives no reason when socket types do not match: the peer just goes before its handshake ends.
  News next_news() {
    for (zmq::message_t report, address; monitor_has_news_;) {
      monitor_has_news_ = link::receive(monitor_, report) && link::receive(monitor_, address);
      if (!monitor_has_news_) break;
      ByteView fields{report.data<std::byte>(), report.size()};
      const int event = *take<std::uint16_t>(fields);
      const int descriptor = *take<int>(fields);
      switch (event) {
        case ZMQ_EVENT_ACCEPTED:
        case ZMQ_EVENT_CONNECTED:
          ++connections_;
          in_handshake_.push_back(descriptor);
          break;
        case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
          if (!in_handshake_.empty()) in_handshake_.erase(in_handshake_.begin());
          return News::connected;
        case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
          handshake_fault_ = "the connecting end's key is not among the --allowed-keys";
          break;
        case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
          handshake_fault_ = "only one end has a --key, or the --server-key is not the listener's";
          break;
        default:
          --connections_;
          return std::erase(in_handshake_, descriptor) != 0 ? News::failed_handshake : News::disconnected;
      }
    }
    return News::none;
  }
  /// Why the last handshake failed, if ZeroMQ said.
  std::string_view take_handshake_fault() { return std::exchange(handshake_fault_, {}); }

 private:
  zmq::socket_t socket_;
  zmq::socket_t monitor_;
  const Epoll& epoll_;
  /// ZMQ_FD signals only changes, and any use of the socket swallows the signal. So this stays up from any
  /// signal or send until the socket is seen to have nothing.
  bool may_have_messages_ = false;
  bool monitor_has_news_ = false;
  bool full_ = false;
  bool has_sent_ = false;
  int connections_ = 0;
  std::vector<int> in_handshake_;  ///< Descriptors, oldest first.
  std::string_view handshake_fault_;
};

}  // namespace mdctrig::link
