#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "mdctrig/link/options.hpp"

namespace mdctrig::daemon {

/// Answers GET requests on one low-priority thread. All I/O is asynchronous, so an idle or slow client delays
/// no other. At `max_connections`, the oldest connection is closed.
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

  /// Throws if the constructor would fail for any reason other than the port being in use.
  static void check(const link::HostAndPort& address);
  /// The listening address. If port 0 was requested, it has the port that the kernel chose.
  const link::HostAndPort& address() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::daemon
