// Ends of a link joined by queues in memory, under a clock that moves only when told to.
#pragma once

#include <deque>

#include "mdctrig/event/frame_builder.hpp"
#include "mdctrig/link/inbox.hpp"
#include "mdctrig/link/outbox.hpp"

namespace mdctrig::test {

inline Bytes make_frame(std::uint64_t source, std::uint64_t sequence, std::size_t events = 1,
                        std::size_t hits = 1) {
  FrameBuilder builder({.source = source, .sequence = sequence, .chamber = 7});
  Bytes frame;
  const std::vector<Hit> event(hits);
  for (std::size_t i = 0; i < events; ++i) builder.add(0, i, 0, event, frame);
  builder.flush(frame);
  return frame;
}

/// A binder's one endpoint, or a connector's several. Each wire stands for a TCP connection.
class FakeTransport : public link::Transport {
 public:
  struct Message {
    link::Address from;
    Bytes bytes;
  };
  struct Wire {
    FakeTransport* binder;
    std::string routing_id;
  };

  explicit FakeTransport(const std::vector<FakeTransport*>& binders = {}) {
    if (binders.empty()) endpoints_.push_back({link::Side::bind, "here"});
    for (FakeTransport* binder : binders) {
      endpoints_.push_back({link::Side::connect, "there"});
      wires_.push_back({binder, ""});
    }
  }

  std::span<const link::Endpoint> endpoints() const override { return endpoints_; }
  link::Statistics& statistics() override { return statistics_; }
  std::string origin(const link::Address& /*from*/) const override { return "the peer"; }
  void mismatch(std::size_t /*endpoint*/, const std::string& why, link::Time /*now*/) override {
    last_mismatch = why;
  }

  bool send(const link::Address& to, std::span<const ByteView> pieces) override {
    Bytes message;
    for (const ByteView piece : pieces) append(message, piece);
    if (!wires_.empty()) {
      const Wire& wire = wires_[to.endpoint];
      wire.binder->mail.push_back({{0, wire.routing_id}, message});
      return true;
    }
    const auto route = routes_.find(to.routing_id);
    if (route == routes_.end()) return false;
    route->second.first->mail.push_back({{route->second.second, ""}, message});
    return true;
  }

  bool send_shared(const link::Address& to, const link::SharedBytes& message) override {
    ++sent_without_copy;
    return Transport::send_shared(to, message);
  }

  /// Also simulates a cut cable: what is in flight is lost, and ZeroMQ reconnects under a new routing id.
  void reopen(std::size_t endpoint) override {
    Wire& wire = wires_[endpoint];
    wire.binder->routes_.erase(wire.routing_id);
    std::erase_if(wire.binder->mail,
                  [&](const Message& message) { return message.from.routing_id == wire.routing_id; });
    std::erase_if(mail, [&](const Message& message) { return message.from.endpoint == endpoint; });
    wire.routing_id = std::to_string(++wire.binder->connections_);
    wire.binder->routes_[wire.routing_id] = {this, endpoint};
  }

  void pump(link::End& end, link::Time now) {
    for (; !mail.empty(); mail.pop_front())
      end.take_message(mail.front().from, link::SharedBytes::copy_of(mail.front().bytes), now);
    end.act(now);
  }

  std::deque<Message> mail;
  std::string last_mismatch;
  std::size_t sent_without_copy = 0;

 private:
  std::vector<link::Endpoint> endpoints_;
  link::Statistics statistics_;
  std::vector<Wire> wires_;
  std::map<std::string, std::pair<FakeTransport*, std::size_t>> routes_;
  int connections_ = 0;
};

}  // namespace mdctrig::test
