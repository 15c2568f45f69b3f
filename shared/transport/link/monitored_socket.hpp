// Private to sockets.cpp.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "mdctrig/link/end.hpp"
#include "mdctrig/link/zmq_support.hpp"

namespace mdctrig::link {

enum class MonitorEvent { none, connected, disconnected, failed_handshake };

/// One endpoint's ZeroMQ socket, and what its socket monitor has reported. It cannot move, because the epoll
/// points at its flags.
class MonitoredSocket {
 public:
  /// Takes over a socket that is not yet bound or connected.
  MonitoredSocket(zmq::socket_t socket, zmq::context_t& context, const Epoll& epoll);
  MonitoredSocket(const MonitoredSocket&) = delete;
  ~MonitoredSocket();

  zmq::socket_t& socket() { return socket_; }
  std::size_t connections() const { return connections_.size(); }
  /// If not, it is as good as new.
  bool has_sent() const { return has_sent_; }

  /// Gives what is queued this long to leave once the socket is closed, if there is anyone to take it.
  void linger(Duration patience);
  /// False if the peer is full or gone. `routing_id` is empty except at a ROUTER.
  bool send(std::string_view routing_id, zmq::message_t message);
  bool receive(zmq::message_t& part);
  /// Whether a message waits, or a full socket has room again. Asking takes in ZeroMQ's pending signals.
  bool has_work();

  bool may_have_events() const { return monitor_readable_; }
  MonitorEvent next_event();
  /// Why the last handshake failed, if ZeroMQ said.
  std::string_view take_handshake_fault() { return std::exchange(handshake_fault_, {}); }
  /// ZeroMQ accepts without limit and cannot hang up, so this shuts the connection's descriptor down for it.
  /// Call it right after `next_event` has returned none, before the descriptor can be used again.
  void hang_up_newest();
  /// Remembers which connection a message at a ROUTER came by, for `hang_up`.
  void note_sender(const std::string& routing_id, const zmq::message_t& message);
  /// As `hang_up_newest`. It does nothing unless that sender is noted, and still connected.
  void hang_up(const std::string& routing_id);

 private:
  zmq::socket_t socket_;
  zmq::socket_t monitor_;
  const Epoll& epoll_;
  /// ZMQ_FD signals only changes, and any use of the socket swallows the signal. So this stays up from any
  /// signal or send until the socket is seen to have nothing.
  bool may_have_messages_ = false;
  bool monitor_readable_ = false;
  bool full_ = false;
  bool has_sent_ = false;
  // Descriptors, oldest first.
  std::vector<int> connections_;
  std::vector<int> in_handshake_;
  std::map<int, std::string> senders_;  ///< Routing ids, by descriptor.
  std::string_view handshake_fault_;
};

}  // namespace mdctrig::link
