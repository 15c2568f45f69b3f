#include "mdctrig/link/host.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "mdctrig/io/error.hpp"

namespace mdctrig::link {
namespace {

namespace fs = std::filesystem;

/// The file that binding `endpoint` would replace, or an empty path.
fs::path existing_file(const Endpoint& endpoint) {
  if (endpoint.side != Side::bind || !endpoint.address.starts_with("ipc://")) return {};
  // An abstract name, which starts with @, is no exception: libzmq 4.3 unlinks that too.
  const fs::path path = endpoint.address.substr(std::strlen("ipc://"));
  // If we cannot reach the path, ZeroMQ cannot delete it, and binding will report the error.
  std::error_code unreachable;
  return path != "*" && fs::exists(fs::symlink_status(path, unreachable)) ? path : fs::path();
}

/// Connects to `path` with a datagram socket, and returns the errno. A listening stream socket gives
/// EPROTOTYPE, without its program noticing. An abandoned socket file gives ECONNREFUSED.
int probe(const fs::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.native().size() >= sizeof address.sun_path) return ENAMETOOLONG;
  std::ranges::copy(path.native(), address.sun_path);
  const int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (descriptor < 0) return errno;
  const bool connected = connect(descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  const int error = connected ? 0 : errno;
  close(descriptor);
  return error;
}

}  // namespace

std::size_t descriptors_needed(const Options& options) {
  const std::vector<Endpoint> endpoints = parse_endpoints(options);
  const bool listens = std::ranges::contains(endpoints, Side::bind, &Endpoint::side);
  constexpr std::size_t for_the_context = 6;
  constexpr std::size_t for_a_thread = 2;
  constexpr std::size_t for_an_endpoint = 6;
  return for_the_context + for_a_thread * options.network_threads + for_an_endpoint * endpoints.size() +
         (listens ? max_connections : 0);
}

void require_descriptors(std::size_t descriptors) {
  constexpr std::size_t for_any_program = 32;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_max < descriptors + for_any_program) {
    throw Error("{} peers a link need {} open files, and the limit is {}; raise LimitNOFILE (ulimit -n)",
                max_peers, descriptors + for_any_program, limit.rlim_max);
  }
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void refuse_to_replace_file(const Endpoint& endpoint) {
  const fs::path path = existing_file(endpoint);
  if (path.empty() || fs::is_socket(fs::symlink_status(path))) return;
  throw Error("cannot listen on {}: that path exists and is not a socket; choose another", endpoint.address);
}

void refuse_to_replace_listener(const Endpoint& endpoint) {
  const fs::path path = existing_file(endpoint);
  if (path.empty()) return;
  const int error = probe(path);
  if (error == ECONNREFUSED) return;
  throw Error("cannot listen on {}: {}; choose another path", endpoint.address,
              error == 0 || error == EPROTOTYPE ? "it is in use by a running program" : std::strerror(error));
}

void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 48 << 20);  // More than a receiver's credit, which can all be freed at once.
}

}  // namespace mdctrig::link
