#pragma once

#include <mutex>

#include "http_server.hpp"
#include "metrics.hpp"
#include "rule_loader.hpp"
#include "watch.hpp"

namespace mdctrig::daemon {

/// The parts of a running daemon that any thread may read. They all outlive the Monitoring.
struct Monitored {
  const Settings& settings;
  const Chamber& chamber;
  const Metrics& metrics;
  const Watch& watch;
  const link::Statistics& input;
  const link::Statistics& output;
  const link::Statistics* tap;  ///< Null if the tap is off.
  std::string backend;
  std::string hardware;
  link::Time started = link::Clock::now();
  std::chrono::system_clock::time_point start_date = std::chrono::system_clock::now();
};

/// The state that only a reload or a stop changes. Every string is valid UTF-8.
struct DaemonState {
  void apply(const LoadResult& result, const Settings& settings, Metrics& metrics);

  std::uint64_t decision = 0;
  std::uint64_t library_hash = 0;
  std::size_t templates = 0;
  std::string library;
  std::string conditions;
  std::vector<std::pair<std::string, const LineCounters*>> lines;  ///< Of the menu.
  std::string_view why_unwatched;
  std::chrono::system_clock::time_point loaded;
  std::string reload_failure;
  std::string store_failure;
  bool draining = false;
};

/// Serves /metrics for Prometheus, and /status, in JSON, for `mdctrig status`.
class Monitoring {
 public:
  Monitoring(const link::HostAndPort& address, Monitored daemon, DaemonState state);

  void show(DaemonState state);
  std::string url() const;

 private:
  std::optional<HttpServer::Page> page(std::string_view path);

  const Monitored daemon_;
  std::mutex mutex_;  ///< Guards `state_`, and is held only to copy that pointer.
  std::shared_ptr<const DaemonState> state_;
  HttpServer server_;
};

}  // namespace mdctrig::daemon
