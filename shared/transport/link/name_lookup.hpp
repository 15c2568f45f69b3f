// Private to sockets.cpp.
#pragma once

#include <future>
#include <memory>
#include <optional>

#include "mdctrig/link/event_descriptor.hpp"
#include "mdctrig/link/options.hpp"

namespace mdctrig::link {

/// Resolves a connecting endpoint's host name on a detached thread. If ZeroMQ were given the name, it would
/// resolve it on its network thread, and every peer would wait for the name server.
class NameLookup {
 public:
  struct Result {
    std::string address;  ///< The endpoint with a numeric address as its host. Empty on failure.
    std::string failure;
  };

  /// Whether the endpoint connects to a host name rather than a numeric address.
  static bool is_needed(const Endpoint& endpoint);

  NameLookup(std::string address, std::shared_ptr<const EventDescriptor> finished)
      : address_(std::move(address)), finished_(std::move(finished)) {}

  /// Starts a look-up, unless one is under way. Its end is signalled on `finished`.
  void start();
  std::optional<Result> take_result();

 private:
  std::string address_;
  std::shared_ptr<const EventDescriptor> finished_;
  std::future<Result> result_;
};

}  // namespace mdctrig::link
