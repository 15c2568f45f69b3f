#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "mdctrig/link/options.hpp"

namespace mdctrig::daemon {

/// Answers GET requests on one thread of low priority. It waits for no client, so idle or slow ones delay
/// nobody; when there are too many, the oldest is closed.
class HttpServer {
 public:
  static constexpr std::size_t max_connections = 64;

  struct Page {
    const char* content_type;
    std::string body;
  };
  /// Gives the page at a path, if there is one.
  using Handler = std::function<std::optional<Page>(std::string_view path)>;

  /// Throws an Error that says why it cannot listen on `address`.
  HttpServer(const link::HostAndPort& address, Handler handler);
  ~HttpServer();

  /// Throws what the constructor would, unless that is only that the port is taken.
  static void check(const link::HostAndPort& address);
  /// With the port that was given for port 0.
  const link::HostAndPort& address() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::daemon
