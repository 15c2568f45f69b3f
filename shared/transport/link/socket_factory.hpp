// Private to sockets.cpp.
#pragma once

#include <optional>

#include "mdctrig/link/keys.hpp"
#include "mdctrig/link/protocol.hpp"
#include "mdctrig/link/zmq_support.hpp"

namespace mdctrig::link {

/// Makes the ZeroMQ sockets of one end of a link, with their type, limits and keys.
class SocketFactory {
 public:
  /// Reads the secret key, if `options` name one.
  SocketFactory(const Options& options, Role role, std::size_t max_frame_bytes);

  const std::optional<KeyPair>& keys() const { return keys_; }
  /// Makes a socket that is not yet bound or connected. `server_key` is needed if it connects with CURVE.
  zmq::socket_t make(zmq::context_t& context, const Endpoint& endpoint, const std::string& server_key) const;

 private:
  bool plain_;
  Role role_;
  std::size_t max_message_bytes_;
  std::optional<KeyPair> keys_;
};

}  // namespace mdctrig::link
