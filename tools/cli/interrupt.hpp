// Signal handling for the commands that run until they are interrupted, and must then finish their files.
#pragma once

#include <atomic>
#include <csignal>

namespace mdctrig::cli {

inline std::atomic<bool> interrupted = false;

/// From now on, SIGINT and SIGTERM only set `interrupted`.
inline void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
}

}  // namespace mdctrig::cli
