#include "log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <utility>

#include "background_thread.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig::daemon {
namespace {

constexpr std::size_t max_queued_lines = 256;
constexpr std::size_t max_recent_warnings = 5;

/// Whether standard error is the journal. Programs with redirected output also inherit JOURNAL_STREAM, so its
/// device and inode must match: see systemd.exec(5).
bool logs_to_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

struct Log {
  Log() { logger.set_pattern(journal ? "%v" : "%Y-%m-%d %T.%e mdctrigd %l: %v"); }

  void write(const LogLine& line) {
    constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    constexpr std::array priorities{SD_INFO, SD_WARNING, SD_ERR};
    const auto index = std::to_underlying(line.level);
    logger.log(line.time, {}, levels[index], (journal ? priorities[index] : "") + line.text);
  }

  // Only the writer's thread uses these two.
  const bool journal = logs_to_journal();
  spdlog::logger logger{"mdctrigd", std::make_shared<spdlog::sinks::stderr_sink_st>()};

  std::mutex mutex;  ///< Guards what follows. It is never held while writing.
  std::uint64_t dropped = 0;
  std::uint64_t dropped_and_reported = 0;
  std::vector<LogLine> warnings;

  BackgroundThread writer{"mdctrigd-log", Priority::normal, max_queued_lines};
};

/// The log is never destroyed, since its destructor would wait for a stalled reader.
Log& the_log() {
  static Log& log = *new Log;
  return log;
}

}  // namespace

void log(Level level, std::string_view text) {
  const LogLine line{level, std::chrono::system_clock::now(), printable(text)};
  Log& log = the_log();
  const std::lock_guard lock(log.mutex);
  if (level != Level::info) log.warnings.push_back(line);
  if (log.warnings.size() > max_recent_warnings) log.warnings.erase(log.warnings.begin());

  const bool queued = log.writer.post([&log, line, dropped = log.dropped - log.dropped_and_reported] {
    if (dropped != 0)
      log.write({Level::warning, line.time,
                 fmt::format("{} lines were dropped while the log was not read", dropped)});
    log.write(line);
  });
  if (queued) {
    log.dropped_and_reported = log.dropped;
  } else {
    ++log.dropped;
  }
}

link::LogSink link_log(std::string_view name) {
  return [name](link::Severity severity, std::string_view line) {
    log(severity == link::Severity::info ? Level::info : Level::warning, fmt::format("{}: {}", name, line));
  };
}

bool flush_log(link::Time deadline) { return the_log().writer.flush(deadline); }

std::uint64_t dropped_log_lines() {
  const std::lock_guard lock(the_log().mutex);
  return the_log().dropped;
}

std::vector<LogLine> recent_warnings() {
  const std::lock_guard lock(the_log().mutex);
  return the_log().warnings;
}

}  // namespace mdctrig::daemon
