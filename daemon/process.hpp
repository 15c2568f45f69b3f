// The daemon's dealings with systemd and the kernel: notifications, signals, CPUs and threads.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "mdctrig/link/options.hpp"

namespace mdctrig::daemon {

/// sd_notify, which waits while systemd is too busy to read. Does nothing unless systemd has asked for it.
void notify(const std::string& state);
/// The notification that shows `error` in `systemctl status`.
std::string failure_status(const std::exception& error);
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
/// As `top -H` shows it. At most 15 characters.
void name_thread(const char* name);
link::Duration thread_cpu_time();

}  // namespace mdctrig::daemon
