// What a link needs of its host, checked before ZeroMQ can do harm for the lack of it.
#pragma once

#include "mdctrig/link/options.hpp"

namespace mdctrig::link {

inline constexpr std::size_t max_peers = 256;
/// Of sockets that a link accepts. The margin is for peers that reconnect, or are being told of the limit.
inline constexpr std::size_t max_connections = max_peers + 16;

/// The file descriptors that a link can use, with all its peers connected.
std::size_t descriptors_needed(const Options& options);
/// Raises the soft limit on open files to the hard one. Throws if that leaves no room for `descriptors`
/// beside those of any program: libzmq aborts when it cannot accept an ipc:// connection.
void require_descriptors(std::size_t descriptors);

/// ZeroMQ deletes whatever is at an ipc:// path before it binds there. So this throws if `endpoint` would
/// bind where there is a file that is not a socket.
void refuse_to_replace_file(const Endpoint& endpoint);
/// The same for a socket that a program is listening on. One that a dead program left behind passes.
void refuse_to_replace_listener(const Endpoint& endpoint);

/// Makes glibc keep freed memory. ZeroMQ allocates each message in one thread and frees it in another, and
/// by default the heap then shrinks and grows so often that page faults cost more than the network.
/// It acts on the whole process, so it is for `main` to call.
void keep_freed_memory();

}  // namespace mdctrig::link
