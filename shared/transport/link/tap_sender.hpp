#pragma once

#include <atomic>
#include <map>

#include "mdctrig/link/connections.hpp"

namespace mdctrig::link {

/// The sending end of a tap. It speaks the acknowledged link's protocol, but sends every reader its own copy
/// of each frame, and never resends. A reader without enough credit misses the frame.
class TapSender final : public End, Connections::Listener {
 public:
  /// Limits on the copies that ZeroMQ may hold. A reader that hangs keeps its share until its socket closes.
  static constexpr std::size_t max_bytes_a_reader = 8 << 20;
  static constexpr std::size_t max_queued_bytes = 32 << 20;

  TapSender(const Options& options, Transport& transport);

  /// Sends `frame` to each reader that has room for it.
  void offer(ByteView frame, std::uint32_t events, Time now);
  /// Whether any reader has room for more.
  bool wanted() const;

  void take_message(const Address& from, const SharedBytes& message, Time now) override {
    connections_.take_message(from, message, now);
  }
  void disconnected(std::size_t endpoint, Time now) override { connections_.disconnected(endpoint, now); }
  Time act(Time now) override { return connections_.act(now); }
  void leave(Time /*now*/) override { connections_.leave(); }

 private:
  struct Reader {
    bool has_room_for(Load frame) const { return credit_allows(credit, unanswered, frame); }

    Load credit;
    Load unanswered;
    std::map<std::uint64_t, Load> in_flight;
  };

  void opened(PeerId peer, const Greeting& /*greeting*/) override { readers_.try_emplace(peer); }
  void closed(PeerId peer) override { readers_.erase(peer); }
  std::string_view received(PeerId peer, MessageKind kind, const SharedBytes& body, Time now) override;

  Statistics& statistics_;
  Connections connections_;
  std::map<PeerId, Reader> readers_;
  std::uint64_t next_id_ = 0;
  /// Shared with ZeroMQ's thread, which may decrement it after this object is destroyed.
  std::shared_ptr<std::atomic<std::size_t>> queued_bytes_ = std::make_shared<std::atomic<std::size_t>>();
};

}  // namespace mdctrig::link
