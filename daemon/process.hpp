// The daemon's dealings with systemd and the kernel: notifications, signals, CPUs and threads.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "mdctrig/link/options.hpp"

namespace mdctrig::daemon {

/// Calls sd_notify, which blocks while systemd is too busy to read. Does nothing outside a systemd service.
void notify(const std::string& state);
/// The notification that shows `error` in `systemctl status`.
std::string failure_status(const std::exception& error);
/// The period of systemd's watchdog, if it is enabled.
std::optional<link::Duration> watchdog_period();

/// Blocks signals in this thread and in the threads that it starts. A blocked signal waits for the loop to
/// read it, so it can neither kill a start-up nor interrupt a call.
void block_signals(std::initializer_list<int> signals);
/// A descriptor from which to read blocked signals.
int signal_descriptor(std::initializer_list<int> signals);
/// The next signal that has come, or 0.
int read_signal(int descriptor);

/// Sets the CPU affinity of this thread and the threads that it starts. An empty list changes nothing.
void restrict_to_cpus(std::span<const int> cpus);
/// Lowers the priority of this thread and the threads that it starts, so that the event path runs first.
void lower_thread_priority();
/// Sets the name that `top -H` shows for this thread, of at most 15 characters.
void name_thread(const char* name);
link::Duration thread_cpu_time();

}  // namespace mdctrig::daemon
