#include "process.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <system_error>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig::daemon {
namespace {

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

void notify(const std::string& state) { sd_notify(0, state.c_str()); }

std::string failure_status(const std::exception& error) { return "STATUS=" + printable(error.what()); }

std::optional<link::Duration> watchdog_period() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) return std::nullopt;
  return std::chrono::microseconds(microseconds);
}

void block_signals(std::initializer_list<int> signals) {
  const sigset_t set = signal_set(signals);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
}

int signal_descriptor(std::initializer_list<int> signals) {
  const sigset_t set = signal_set(signals);
  const int descriptor = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "signalfd");
  return descriptor;
}

int read_signal(int descriptor) {
  signalfd_siginfo signal{};
  return read(descriptor, &signal, sizeof signal) == sizeof signal ? static_cast<int>(signal.ssi_signo) : 0;
}

void restrict_to_cpus(std::span<const int> cpus) {
  if (cpus.empty()) return;
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  // The kernel silently drops CPUs that we may not use, unless none is left. So read the set back and check
  // it.
  if (sched_setaffinity(0, sizeof set, &set) != 0 || sched_getaffinity(0, sizeof set, &set) != 0)
    CPU_ZERO(&set);
  for (const int cpu : cpus) {
    if (!CPU_ISSET(cpu, &set))
      throw Error("--cpus: this process may not run on CPU {}, or there is none", cpu);
  }
}

// On Linux, niceness belongs to the thread.
void lower_thread_priority() { setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10); }

void name_thread(const char* name) { pthread_setname_np(pthread_self(), name); }

link::Duration thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace mdctrig::daemon
