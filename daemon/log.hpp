// The daemon's log. A thread of its own writes it, so a reader that stops holds nothing else up.
#pragma once

#include <string>
#include <vector>

#include "mdctrig/link/options.hpp"

namespace mdctrig::daemon {

enum class Level { info, warning, error };

struct LogLine {
  Level level;
  std::chrono::system_clock::time_point time;
  std::string text;
};

/// Queues a line for standard error, or drops it if the queue is full. It never waits.
/// The first call starts the thread, so block signals before it.
void log(Level level, std::string_view text);
/// A link's log, with the link's name in front.
link::LogSink link_log(std::string_view name);
/// Waits until the lines so far are written. False if `deadline` came first.
bool flush_log(link::Time deadline);

std::uint64_t dropped_log_lines();
/// The last few warnings and errors, oldest first, whether or not they could be written.
std::vector<LogLine> recent_warnings();

}  // namespace mdctrig::daemon
