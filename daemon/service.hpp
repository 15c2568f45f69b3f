// What the daemon owes the system that runs it: logs, notifications and good manners with signals and CPUs.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "mdctrig/link/options.hpp"

namespace mdctrig::daemon {

enum class Level { info, warning, error };
/// Writes a line to standard error: with its priority if that is the journal, else with the time.
void log(Level level, std::string_view line);
/// A link's log, with the link's name in front.
link::LogSink link_log(std::string_view name);

/// sd_notify. Does nothing unless systemd has asked for it.
void notify(const std::string& state);
/// How often systemd wants a sign of life, if it does.
std::optional<link::Duration> watchdog_period();

/// In this thread and all that it starts. A blocked signal waits for the loop to read it, so it can neither
/// kill a start-up nor interrupt a call.
void block_signals(std::initializer_list<int> signals);
/// A descriptor from which to read blocked signals.
int signal_descriptor(std::initializer_list<int> signals);
/// The next signal that has come, or 0.
int read_signal(int descriptor);

/// For this thread and all that it starts.
void restrict_to_cpus(std::span<const int> cpus);
/// Lets the event path go first, for this thread and all that it starts.
void lower_thread_priority();

}  // namespace mdctrig::daemon
