#include "daemon.hpp"

#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "event_loop.hpp"
#include "http_server.hpp"
#include "log.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/link/sockets.hpp"
#include "process.hpp"
#include "reload.hpp"

namespace mdctrig::daemon {
namespace {

namespace fs = std::filesystem;

void check_links(const Settings& settings) {
  std::vector<std::string> addresses;
  std::size_t descriptors = HttpServer::max_connections;
  for (const link::Options* options : {&settings.input, &settings.output, &settings.tap}) {
    if (options->endpoints.empty()) continue;
    link::check_options(*options);
    descriptors += link::descriptors_needed(*options);
    for (const link::Endpoint& endpoint : link::parse_endpoints(*options)) {
      if (endpoint.address.ends_with(":*") || endpoint.address.ends_with(":0")) continue;
      if (std::ranges::contains(addresses, endpoint.address))
        throw Error("{} is given twice among --input, --output and --tap", endpoint.address);
      addresses.push_back(endpoint.address);
    }
  }
  link::require_descriptors(descriptors);
}

/// Throws unless files could be created in the folder, which need not exist yet. Creates nothing.
void check_folder(std::string_view flag, const std::string& path) {
  std::error_code unreachable;
  fs::path existing = fs::absolute(path);
  while (!fs::exists(fs::symlink_status(existing, unreachable))) existing = existing.parent_path();
  if (!fs::is_directory(existing, unreachable))
    throw Error("{} {}: {} is not a folder", flag, path, existing.string());
  if (access(existing.c_str(), W_OK | X_OK) != 0)
    throw Error("{} {}: cannot write to {}: {}", flag, path, existing.string(), std::strerror(errno));
}

/// Makes every check that cannot disturb a daemon already running with these settings, so it binds no
/// endpoint.
void check_settings(const Settings& settings) {
  check_links(settings);
  if (settings.metrics_chosen && settings.metrics) HttpServer::check(*settings.metrics);
  if (settings.reject_directory.chosen) check_folder("--reject-directory", settings.reject_directory.path);
  if (settings.decision_directory.chosen)
    check_folder("--decision-directory", settings.decision_directory.path);
  if (!settings.runtime_directory.empty()) check_folder("--runtime-directory", settings.runtime_directory);
}

void serve(const Settings& settings, const BackendChooser& choose) {
  check_settings(settings);
  restrict_to_cpus(settings.cpus);
  link::keep_freed_memory();
  std::signal(SIGPIPE, SIG_IGN);  // Keep running if the reader of the log goes away.
  std::signal(SIGXFSZ, SIG_IGN);  // Keep running if a file reaches its size limit.

  RuleFiles files(settings);
  // Until here a stop signal may simply kill us, as there is nothing to drain. Threads start below, and must
  // inherit the blocked signals.
  block_signals({SIGTERM, SIGINT});
  const BackendChoice backend = choose(settings.backend, files.library, settings.device);
  if (!settings.check) run_event_loop(settings, backend, std::move(files));
  const Rule rule(*backend.backend, std::move(files.library), std::move(files.conditions), settings.forward,
                  std::move(files.menu));
  fmt::print("{}\nbackend {}\nthe settings are good\n", printable(rule.describe()), backend.description);
}

}  // namespace

int run(int argc, const char* const* argv, const BackendChooser& choose) try {
  block_signals({SIGHUP});
  const std::optional<Settings> settings = read_settings(argc, argv);
  if (!settings) return EXIT_SUCCESS;
  if (settings->reload_pid == 0) {
    serve(*settings, choose);
  } else {
    fmt::print("reloaded: {}\n", reload_and_wait(settings->reload_pid, settings->runtime_directory));
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  log(Level::error, error.what());
  notify(failure_status(error));
  // A normal exit would block on the lock of standard error, which the stuck log thread holds.
  if (!flush_log(link::Clock::now() + std::chrono::seconds(5))) std::quick_exit(EXIT_FAILURE);
  return EXIT_FAILURE;
}

}  // namespace mdctrig::daemon
