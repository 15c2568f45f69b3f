#include "mdctrig/link/monitored_socket.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <cassert>

#include "mdctrig/link/protocol.hpp"

namespace mdctrig::link {

MonitoredSocket::MonitoredSocket(zmq::socket_t socket, zmq::context_t& context, const Epoll& epoll)
    : socket_(std::move(socket)), monitor_(context, zmq::socket_type::pair), epoll_(epoll) {
  const std::string address = fmt::format("inproc://monitor-{}", random_id());
  constexpr int events = ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_CONNECTED | ZMQ_EVENT_DISCONNECTED |
                         ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                         ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
  if (zmq_socket_monitor(socket_.handle(), address.c_str(), events) != 0) throw zmq::error_t();
  monitor_.set(zmq::sockopt::linger, 0);
  monitor_.set(zmq::sockopt::rcvhwm, 0);
  monitor_.connect(address);
  epoll_.watch(monitor_, monitor_readable_);
  epoll_.watch(socket_, may_have_messages_);
}

MonitoredSocket::~MonitoredSocket() {
  // The monitor must stop before its reader closes, or ZeroMQ's network thread blocks on it for ever.
  zmq_socket_monitor(socket_.handle(), nullptr, 0);
  epoll_.forget(socket_);
  epoll_.forget(monitor_);
}

void MonitoredSocket::linger(Duration patience) {
  const auto limit =
      std::min<std::int64_t>(patience / std::chrono::milliseconds(1), std::numeric_limits<int>::max());
  const int milliseconds = connections_.empty() ? 0 : static_cast<int>(limit);
  zmq_setsockopt(socket_.handle(), ZMQ_LINGER, &milliseconds, sizeof milliseconds);
}

bool MonitoredSocket::send(std::string_view routing_id, zmq::message_t message) {
  if (full_) return false;
  may_have_messages_ = has_sent_ = true;
  // One full peer does not make a ROUTER full.
  if (!routing_id.empty())
    return send_part(socket_, zmq::buffer(routing_id), true) && send_part(socket_, message, false);
  full_ = !send_part(socket_, message, false);
  return !full_;
}

bool MonitoredSocket::receive(zmq::message_t& part) {
  if (may_have_messages_) may_have_messages_ = link::receive(socket_, part);
  return may_have_messages_;
}

bool MonitoredSocket::has_work() {
  if (!may_have_messages_ && !full_) return false;
  const int events = uninterrupted([&] { return socket_.get(zmq::sockopt::events); });
  const bool has_room_again = full_ && (events & ZMQ_POLLOUT) != 0;
  if (has_room_again) full_ = false;
  may_have_messages_ = (events & ZMQ_POLLIN) != 0;
  return may_have_messages_ || has_room_again;
}

MonitorEvent MonitoredSocket::next_event() {
  for (zmq::message_t report, address; monitor_readable_;) {
    monitor_readable_ = link::receive(monitor_, report) && link::receive(monitor_, address);
    if (!monitor_readable_) break;
    ByteView fields{report.data<std::byte>(), report.size()};
    const int event = *take<std::uint16_t>(fields);
    const int descriptor = *take<int>(fields);
    switch (event) {
      case ZMQ_EVENT_ACCEPTED:
      case ZMQ_EVENT_CONNECTED:
        connections_.push_back(descriptor);
        in_handshake_.push_back(descriptor);
        break;
      case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:  // The event names no descriptor, so assume the oldest.
        if (!in_handshake_.empty()) in_handshake_.erase(in_handshake_.begin());
        return MonitorEvent::connected;
      case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
        handshake_fault_ = "the connecting end's key is not among the --allowed-keys";
        break;
      case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
        handshake_fault_ = "only one end has a --key, or the --server-key is not the listener's";
        break;
      default:
        // When socket types do not match, ZeroMQ reports only that the peer left during its handshake.
        std::erase(connections_, descriptor);
        senders_.erase(descriptor);
        return std::erase(in_handshake_, descriptor) != 0 ? MonitorEvent::failed_handshake
                                                          : MonitorEvent::disconnected;
    }
  }
  return MonitorEvent::none;
}

void MonitoredSocket::hang_up_newest() {
  assert(!connections_.empty() && !monitor_readable_);
  shutdown(connections_.back(), SHUT_RDWR);
  std::erase(in_handshake_, connections_.back());
  connections_.pop_back();
}

void MonitoredSocket::note_sender(const std::string& routing_id, const zmq::message_t& message) {
  if (const int descriptor = zmq_msg_get(message.handle(), ZMQ_SRCFD);
      std::ranges::contains(connections_, descriptor))
    senders_[descriptor] = routing_id;
}

void MonitoredSocket::hang_up(const std::string& routing_id) {
  for (const auto& [descriptor, sender] : senders_)
    if (sender == routing_id) shutdown(descriptor, SHUT_RDWR);
}

}  // namespace mdctrig::link
