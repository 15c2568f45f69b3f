#pragma once

#include <memory>

#include "mdctrig/filter/rule.hpp"
#include "metrics.hpp"
#include "settings.hpp"

namespace mdctrig::daemon {

/// Serves /metrics from threads of its own, at a lower priority than the event path.
class MetricsServer {
 public:
  /// All outlive the server.
  struct Subjects {
    const Settings& settings;
    const Backend& backend;
    const Metrics& metrics;
    const link::Statistics& input;
    const link::Statistics& output;
  };

  /// Throws an Error if it cannot listen on `address`, which is HOST:PORT.
  MetricsServer(const std::string& address, const Subjects& subjects, const Rule& rule);
  ~MetricsServer();

  /// Names the rule that is in use from now on.
  void show(const Rule& rule);
  std::string url() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace mdctrig::daemon
