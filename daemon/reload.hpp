#pragma once

#include <functional>
#include <memory>
#include <string>

#include "rule_loader.hpp"

namespace mdctrig::daemon {

/// Runs one attempt at a time. An attempt under way may have read the files before they changed, so any
/// number of requests during it lead to exactly one more.
class Reloader {
 public:
  struct Actions {
    std::function<void()> start_attempt;  ///< Whose end is reported to `finished`.
    std::function<void(const LoadResult&)> apply;
    std::function<void()> all_done;
  };

  explicit Reloader(Actions actions) : actions_(std::move(actions)) {}
  void request();
  void finished(const LoadResult& result);

 private:
  Actions actions_;
  bool busy_ = false;
  bool again_ = false;
};

/// Leaves an attempt's verdict in `directory`, for `reload_and_wait`.
void publish_verdict(const std::string& directory, const LoadResult& result);

/// Sends SIGHUP to a daemon and waits for the verdict of an attempt that started after that. The monotonic
/// clock is the same in both processes, so no earlier verdict can be mistaken for it. Throws if it is bad.
std::string reload_and_wait(int pid, const std::string& directory);

}  // namespace mdctrig::daemon
