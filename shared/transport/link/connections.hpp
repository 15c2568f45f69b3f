#pragma once

#include <map>
#include <vector>

#include "mdctrig/link/end.hpp"
#include "mdctrig/link/log.hpp"
#include "mdctrig/link/protocol.hpp"

namespace mdctrig::link {

/// Identifies a connection of this end. Ids are never reused, so a late answer cannot reach a later
/// connection.
using PeerId = std::uint64_t;

/// Tracks the peers of one end of an acknowledged link, through greetings, heartbeats, timeouts and goodbyes.
///
/// When a connection breaks, ZeroMQ silently makes a new one and loses what was in flight. The binding end
/// then sees a routing id that never greeted it, and answers "reset". So both ends start afresh, and neither
/// assumes that anything arrived.
class Connections {
 public:
  /// The listener is called only from `take_message` and `act`, never from `send`.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void opened(PeerId peer, const Greeting& greeting) = 0;
    virtual void closed(PeerId peer) = 0;
    /// Returns how the message breaks the protocol, or nothing.
    virtual std::string_view received(PeerId peer, MessageKind kind, const SharedBytes& body, Time now) = 0;
  };

  Connections(const Options& options, Role role, std::size_t max_frame_bytes, Transport& transport,
              Listener& listener);

  void take_message(const Address& from, const SharedBytes& shared, Time now);
  void disconnected(std::size_t endpoint, Time now);
  Time act(Time now);
  void leave();

  /// Sends a message. If that fails, a later `act` closes the connection.
  void send(PeerId peer, MessageKind kind, std::span<const ByteView> body, Time now);
  /// As `send`, without a copy. `message` must start with room for its MessageHeader, and can be sent only
  /// once.
  void send_in_place(PeerId peer, MessageKind kind, std::span<std::byte> message,
                     std::shared_ptr<const void> owner, Time now);
  /// The peer's name in log lines.
  std::string_view name(PeerId peer) const;

 private:
  struct Connection {
    Address address;
    std::uint64_t id;
    std::string name;
    Duration heartbeat;
    Time last_received;
    Time last_sent;
    /// A send failed. The peer's last answers may still be unread, so it is dropped only once it is quiet.
    bool unreachable = false;
    bool quiet = false;  ///< No message has arrived since an `act` found the peer unreachable.
  };
  /// The state of a connecting endpoint.
  struct ConnectAttempt {
    std::uint64_t id = 0;             ///< The connection id of the greeting that awaits an answer.
    Time retry_at{};                  ///< `never` while connected.
    std::uint16_t frame_version = 0;  ///< The one that this greeting named.
    bool falls_back = false;          ///< The next greeting names frame version 1.
  };
  using Iterator = std::map<PeerId, Connection>::iterator;

  void take_unconnected(const Address& from, const MessageHeader& header, ByteView body, Time now);
  void take_greeting(const Address& from, const MessageHeader& header, ByteView body, Time now);
  Greeting greeting_for(std::uint16_t frame_version) const;
  void take_goodbye(Iterator connection, ByteView body, Time now);
  std::string refusal_reason(const MessageHeader& header, const std::optional<Greeting>& greeting) const;
  void give_up(Iterator connection, std::string_view why, Time now);
  void close(Iterator connection, Severity severity, std::string_view what, Time now);
  void say_goodbye(const Address& to, std::uint64_t id, Cause cause, std::string_view why);
  bool transmit(const Address& to, std::uint64_t id, MessageKind kind, std::span<const ByteView> body);
  bool binds(std::size_t endpoint) const { return transport_.endpoints()[endpoint].side == Side::bind; }

  Transport& transport_;
  Listener& listener_;
  BoundedLog log_;
  Duration timeout_;
  Greeting greeting_;
  std::map<PeerId, Connection> connections_;
  std::vector<ConnectAttempt> attempts_;  ///< By endpoint.
  PeerId last_peer_ = 0;
  std::vector<ByteView> pieces_;
};

}  // namespace mdctrig::link
