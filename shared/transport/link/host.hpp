// Checks of the host that a link makes in advance, because ZeroMQ would abort or delete a file instead.
#pragma once

#include "mdctrig/link/options.hpp"

namespace mdctrig::link {

inline constexpr std::size_t max_peers = 256;
/// The most sockets that a link accepts. The margin is for peers that are reconnecting or being refused.
inline constexpr std::size_t max_connections = max_peers + 16;

/// The file descriptors that a link can use, with all its peers connected.
std::size_t descriptors_needed(const Options& options);
/// Raises the soft limit on open files to the hard limit. Throws if that is too low for `descriptors` plus
/// the few that any program needs, because libzmq aborts when it cannot accept an ipc:// connection.
void require_descriptors(std::size_t descriptors);

/// ZeroMQ deletes whatever is at an ipc:// path before it binds there. So this throws if `endpoint` would
/// bind where there is a file that is not a socket.
void refuse_to_replace_file(const Endpoint& endpoint);
/// Throws if `endpoint` would replace a socket that a running program listens on. A socket that a dead
/// program left behind may be replaced.
void refuse_to_replace_listener(const Endpoint& endpoint);

/// Makes glibc keep freed memory. ZeroMQ allocates each message in one thread and frees it in another, and
/// by default the heap then shrinks and grows so often that page faults cost more than the network.
/// It acts on the whole process, so it is for `main` to call.
void keep_freed_memory();

}  // namespace mdctrig::link
