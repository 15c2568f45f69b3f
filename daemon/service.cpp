#include "service.hpp"

#include <sched.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <system_error>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig::daemon {
namespace {

/// The variable is inherited by programs whose output goes elsewhere, so it must match: see systemd.exec(5).
bool logs_to_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

}  // namespace

void log(Level level, std::string_view line) {
  static const bool journal = logs_to_journal();
  static spdlog::logger logger = [] {
    spdlog::logger made("mdctrigd", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(journal ? "%v" : "%Y-%m-%d %T.%e mdctrigd %l: %v");
    return made;
  }();
  constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  constexpr std::array priorities{SD_INFO, SD_WARNING, SD_ERR};
  const auto index = static_cast<std::size_t>(level);
  logger.log(levels[index], std::string_view((journal ? priorities[index] : "") + printable(line)));
}

link::LogSink link_log(std::string_view name) {
  return [name](link::Severity severity, std::string_view line) {
    log(severity == link::Severity::info ? Level::info : Level::warning, fmt::format("{}: {}", name, line));
  };
}

void notify(const std::string& state) { sd_notify(0, state.c_str()); }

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
  // The kernel leaves out the CPUs that it cannot give, and complains only if none is left.
  if (sched_setaffinity(0, sizeof set, &set) != 0 || sched_getaffinity(0, sizeof set, &set) != 0)
    CPU_ZERO(&set);
  for (const int cpu : cpus) {
    if (!CPU_ISSET(cpu, &set))
      throw Error("--cpus: this process may not run on CPU {}, or there is none", cpu);
  }
}

// On Linux, niceness belongs to the thread.
void lower_thread_priority() { setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10); }

}  // namespace mdctrig::daemon
