// The daemon's log. It is written by a thread of its own, so a stalled reader blocks nothing else.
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
/// A log sink for a link, which prefixes each line with the link's name.
link::LogSink link_log(std::string_view name);
/// Waits until all lines so far are written. Returns false if `deadline` comes first.
bool flush_log(link::Time deadline);

std::uint64_t dropped_log_lines();
/// The last few warnings and errors, oldest first, whether or not they could be written.
std::vector<LogLine> recent_warnings();

}  // namespace mdctrig::daemon
