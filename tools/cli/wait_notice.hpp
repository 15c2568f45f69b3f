#pragma once

#include <fmt/format.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "mdctrig/link/options.hpp"
#include "mdctrig/link/statistics.hpp"

namespace mdctrig::cli {

/// Says on stderr what a link is waiting for, since a peer that was never started looks like a hang.
class WaitNotice {
 public:
  /// `reason` is called every two seconds on another thread, and returns an empty string while the link is
  /// not waiting.
  explicit WaitNotice(std::function<std::string()> reason)
      : watcher_([reason = std::move(reason)](const std::stop_token& stop) {
          std::mutex idle;
          std::unique_lock sleeping(idle);
          std::condition_variable_any alarm;
          std::string said;
          while (!alarm.wait_for(sleeping, stop, std::chrono::seconds(2),
                                 [&] { return stop.stop_requested(); })) {
            const std::string now = reason();
            if (!now.empty() && now != said) fmt::print(stderr, "{}\n", now);
            said = now;
          }
        }) {}

 private:
  std::jthread watcher_;
};

/// The notice to print while the link has no peer, or an empty string if it has one.
inline std::string absent_peer(const link::Options& options, const link::Statistics& statistics) {
  if (statistics.peers.get() != 0) return {};
  std::string notice = "waiting for a daemon at";
  for (const std::string& endpoint : options.endpoints) notice += " " + endpoint;
  return notice;
}

}  // namespace mdctrig::cli
