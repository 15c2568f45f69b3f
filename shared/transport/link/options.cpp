#include "mdctrig/link/options.hpp"

#include <charconv>
#include <optional>

#include "mdctrig/io/error.hpp"

namespace mdctrig::link {
namespace {

bool strip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<std::uint16_t> parse_port(std::string_view text) {
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Checks and normalises a TCP address. ZeroMQ would read port 70000 as 4464, and cannot bind to "localhost".
std::string tcp_address(std::string_view host_and_port, Side side) {
  const std::size_t colon = host_and_port.rfind(':');
  const std::string_view host = host_and_port.substr(0, colon);
  const std::string_view port = colon == std::string_view::npos ? "" : host_and_port.substr(colon + 1);

  const bool any_port = side == Side::bind && (port == "*" || port == "0");
  const bool one_port = parse_port(port).value_or(0) != 0;
  if (host.empty() || (!any_port && !one_port)) {
    throw Error("endpoint tcp://{}: expected tcp://HOST:PORT, with a port from 1 to 65535", host_and_port);
  }
  return fmt::format("tcp://{}:{}", host == "localhost" ? "127.0.0.1" : host, port);
}

Endpoint parse_endpoint(std::string_view text, const Options& options) {
  Endpoint endpoint{.side = options.side, .server_key = options.server_key};
  if (strip_prefix(text, "bind:")) {
    endpoint.side = Side::bind;
  } else if (strip_prefix(text, "connect:")) {
    endpoint.side = Side::connect;
  }
  constexpr std::string_view key_suffix = "?server-key=";
  if (const std::size_t at = text.find(key_suffix); at != std::string_view::npos) {
    endpoint.server_key = text.substr(at + key_suffix.size());
    text = text.substr(0, at);
  }
  if (strip_prefix(text, "tcp://")) {
    endpoint.address = tcp_address(text, endpoint.side);
  } else if (text.starts_with("ipc://") && text != "ipc://") {
    endpoint.address = text;
  } else {
    throw Error("endpoint '{}': expected [bind:|connect:]tcp://HOST:PORT or ipc://PATH", text);
  }
  return endpoint;
}

void check_keys(const Endpoint& endpoint, const Options& options) {
  const bool binds = endpoint.side == Side::bind;
  if (options.key.empty()) {
    if (!options.allowed_keys.empty() || !endpoint.server_key.empty()) {
      throw Error("{}: --allowed-keys and --server-key need --key, this end's own", endpoint.address);
    }
  } else if (binds ? options.allowed_keys.empty() && options.kind != Kind::tap
                   : endpoint.server_key.empty()) {
    throw Error("{}: with --key, an endpoint that {}", endpoint.address,
                binds ? "binds needs --allowed-keys" : "connects needs --server-key");
  }
}

}  // namespace

void print_warnings(Severity severity, std::string_view line) {
  if (severity == Severity::warning) fmt::print(stderr, "warning: {}\n", line);
}

bool Endpoint::is_local() const {
  return address.starts_with("ipc://") || address.starts_with("tcp://127.") ||
         address.starts_with("tcp://[::1]:") || address.starts_with("tcp://lo:");
}

std::string HostAndPort::text() const {
  return !host.contains(':') ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

HostAndPort parse_host_and_port(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  const bool ipv6 = host.starts_with('[') && host.ends_with(']');
  if (ipv6) host = host.substr(1, host.size() - 2);
  const auto port = parse_port(text.substr(colon + 1));
  if (!port || host.find_first_of(ipv6 ? ",/ " : ",/ :") != std::string_view::npos)
    throw Error("expected HOST:PORT, not '{}'", text);
  return {std::string(host.empty() || host == "localhost" ? "127.0.0.1" : host), *port};
}

std::vector<Endpoint> parse_endpoints(const Options& options) {
  if (options.endpoints.empty()) throw Error("a link needs at least one endpoint");
  std::vector<Endpoint> endpoints;
  for (const std::string& text : options.endpoints) {
    endpoints.push_back(parse_endpoint(text, options));
    check_keys(endpoints.back(), options);
  }
  return endpoints;
}

}  // namespace mdctrig::link
