// Private to sockets.cpp.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "mdctrig/link/end.hpp"
#include "mdctrig/link/zmq_support.hpp"

namespace mdctrig::link {

enum class MonitorEvent { none, connected, disconnected, failed_handshake };

/// One endpoint's ZeroMQ socket, and what its socket monitor has reported. The object cannot move, because
/// the Epoll holds pointers to its flags.
class MonitoredSocket {
 public:
  /// Takes over a socket that is not yet bound or connected.
  MonitoredSocket(zmq::socket_t socket, zmq::context_t& context, const Epoll& epoll);
  MonitoredSocket(const MonitoredSocket&) = delete;
  ~MonitoredSocket();

  zmq::socket_t& socket() { return socket_; }
  std::size_t connections() const { return connections_.size(); }
  /// Whether anything was ever sent. If not, the socket has nothing queued, and need not be reopened.
  bool has_sent() const { return has_sent_; }

  /// Sets how long queued messages may take to leave after the socket is closed. Without a peer they get no
  /// time.
  void linger(Duration patience);
  /// False if the peer is full or gone. `routing_id` is empty except at a ROUTER.
  bool send(std::string_view routing_id, zmq::message_t message);
  bool receive(zmq::message_t& part);
  /// Whether a message is waiting, or a full socket has room again. The call consumes ZeroMQ's pending
  /// signals.
  bool has_work();

  bool may_have_events() const { return monitor_readable_; }
  MonitorEvent next_event();
  /// Why the last handshake failed, if ZeroMQ reported a reason.
  std::string_view take_handshake_fault() { return std::exchange(handshake_fault_, {}); }
  /// Closes the newest connection by shutting down its descriptor, since ZeroMQ accepts without limit and has
  /// no call to hang up. Call it right after `next_event` has returned none, before the descriptor can be
  /// reused.
  void hang_up_newest();
  /// Records the connection on which a ROUTER received `message`, so that `hang_up` can find it.
  void note_sender(const std::string& routing_id, const zmq::message_t& message);
  /// Closes a sender's connection as `hang_up_newest` does, if `note_sender` has recorded it and it is still
  /// open.
  void hang_up(const std::string& routing_id);

 private:
  zmq::socket_t socket_;
  zmq::socket_t monitor_;
  const Epoll& epoll_;
  /// ZMQ_FD is edge-triggered, and any use of the socket consumes its signal. So this flag is set by every
  /// signal and every send, and cleared only when the socket is found empty.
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
