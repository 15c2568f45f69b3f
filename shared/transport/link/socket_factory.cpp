#include "mdctrig/link/socket_factory.hpp"

#include <algorithm>

namespace mdctrig::link {
namespace {

namespace option = zmq::sockopt;

/// The lengths of ZeroMQ's queues, in messages. On a plain link only these bound memory. On an acknowledged
/// link credit bounds it, and a queue fills only if the peer has stopped reading.
constexpr int plain_queue = 32;
constexpr int acknowledged_receive_queue = 256;
constexpr int acknowledged_send_queue = 1 << 16;

}  // namespace

SocketFactory::SocketFactory(const Options& options, Role role, std::size_t max_frame_bytes)
    : plain_(options.kind == Kind::plain),
      role_(role),
      // Admit messages above the frame limit, so that a slightly oversized frame gets a rejection that says
      // why. ZeroMQ would just drop the connection.
      max_message_bytes_(role == Role::receiver ? 2 * std::max(max_frame_bytes, max_bundle_bytes)
                                                : max_bundle_bytes) {
  if (!options.key.empty()) keys_ = read_secret_key(options.key);
}

zmq::socket_t SocketFactory::make(zmq::context_t& context, const Endpoint& endpoint,
                                  const std::string& server_key) const {
  using Type = zmq::socket_type;
  const bool binds = endpoint.side == Side::bind;
  zmq::socket_t socket(context, plain_ ? (role_ == Role::sender ? Type::push : Type::pull)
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

}  // namespace mdctrig::link
