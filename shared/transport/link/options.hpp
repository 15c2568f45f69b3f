// The settings of a link. docs/links.md gives the protocol.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace mdctrig::link {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;
inline constexpr Time never = Time::max();
inline constexpr Duration forever = Duration::max();

/// The kind of link. A Receiver of kind `tap` gets copies of a daemon's input, and takes no frames away from
/// it.
enum class Kind { acknowledged, plain, tap };
enum class Side { bind, connect };

enum class Severity { info, warning };
using LogSink = std::function<void(Severity, std::string_view line)>;
void print_warnings(Severity severity, std::string_view line);

struct Options {
  /// Each is `[bind:|connect:]ADDRESS[?server-key=FILE]`.
  std::vector<std::string> endpoints;
  Side side = Side::connect;  ///< For endpoints without `bind:` or `connect:`.
  Kind kind = Kind::acknowledged;
  Duration timeout = std::chrono::seconds(2);  ///< A peer that is silent for this long is lost.
  std::uint64_t chamber = 0;                   ///< The Chamber::id of all frames, or 0 for any.
  std::string key;                             ///< The file of this end's secret key. Turns CURVE on.
  std::string allowed_keys;                    ///< The file of the public keys that may connect.
  std::string server_key;                      ///< The file of the binder's public key.
  LogSink log = print_warnings;
  unsigned network_threads = 1;  ///< ZeroMQ spreads connections over these.
  /// The version that a sender writes, or the newest that a receiver takes. `Receiver` takes every version.
  std::uint16_t frame_version = 1;
};

struct Endpoint {
  Side side;
  std::string address;
  std::string server_key;

  /// Whether only this host can reach it.
  bool is_local() const;
};

struct HostAndPort {
  std::string host;  ///< Without the brackets of an IPv6 address.
  std::uint16_t port = 0;

  std::string text() const;
};

/// Reads HOST:PORT. PORT and :PORT are on the loopback address. Throws an Error for anything else.
HostAndPort parse_host_and_port(std::string_view text);

/// Throws an Error that says what is wrong with an endpoint, or which key it lacks.
std::vector<Endpoint> parse_endpoints(const Options& options);

}  // namespace mdctrig::link
