// The interface between a link's logic and its sockets. An End takes messages and time as arguments and acts
// through a Transport, so tests drive it with neither sockets nor sleeps.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/link/options.hpp"
#include "mdctrig/link/statistics.hpp"

namespace mdctrig::link {

/// Bytes that stay valid, without a copy, for as long as anyone holds their owner.
struct SharedBytes {
  ByteView bytes;
  std::shared_ptr<const void> owner;

  static SharedBytes copy_of(ByteView bytes) {
    const auto copy = std::make_shared<Bytes>();
    append(*copy, bytes);
    return {*copy, copy};
  }
};

struct Address {
  std::size_t endpoint = 0;
  std::string routing_id;  ///< Empty except at a ROUTER.
  bool operator==(const Address&) const = default;
};

class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::span<const Endpoint> endpoints() const = 0;
  virtual Statistics& statistics() = 0;
  /// Sends `pieces` as one message, without waiting. False if the peer is full or gone.
  virtual bool send(const Address& to, std::span<const ByteView> pieces) = 0;
  /// As `send`, but may keep a reference to `message` instead of copying it. Its bytes must never change
  /// again.
  virtual bool send_shared(const Address& to, const SharedBytes& message) {
    return send(to, {&message.bytes, 1});
  }
  /// Gives a connecting endpoint a new socket, with nothing queued.
  virtual void reopen(std::size_t endpoint) = 0;
  /// Disconnects a peer that we have given up on, which frees the messages queued for it.
  virtual void hang_up(const Address& /*peer*/) {}
  /// Describes, for log lines, the sender of the message that is being handled.
  virtual std::string origin(const Address& from) const = 0;
  /// Reports that the two ends at an endpoint cannot work together.
  virtual void mismatch(std::size_t endpoint, const std::string& why, Time now) = 0;
};

/// One end of a link, as its sockets see it.
class End {
 public:
  virtual ~End() = default;

  virtual bool wants_messages() const { return true; }
  /// Handles one message, whose bytes are aligned to 8.
  virtual void take_message(const Address& from, const SharedBytes& message, Time now) = 0;
  /// Reports that a connecting endpoint lost its connection, and so the messages in flight. The timeout would
  /// detect this too, but later.
  virtual void disconnected(std::size_t /*endpoint*/, Time /*now*/) {}
  /// Sends all that is due. Returns when to call again, if nothing else happens before.
  virtual Time act(Time now) = 0;
  /// Sends last answers and goodbyes.
  virtual void leave(Time /*now*/) {}
};

/// What a receiver needs to answer a frame. A relay keeps it with the frame's result.
struct Ticket {
  std::uint64_t peer = 0;
  std::uint64_t id = 0;
  std::uint64_t source = 0;
  std::uint64_t sequence = 0;
  std::uint32_t events = 0;
  std::uint32_t bytes = 0;
};

/// A random identifier that is never 0.
std::uint64_t random_id();

}  // namespace mdctrig::link
