#pragma once

#include <functional>
#include <memory>
#include <string>

#include "rule_loader.hpp"

namespace mdctrig::daemon {

/// Runs one reload attempt at a time. A running attempt may have read the files before they changed, so any
/// number of requests during an attempt lead to exactly one more attempt.
class Reloader {
 public:
  struct Actions {
    std::function<void()> start_attempt;  ///< The attempt must end by calling `finished`.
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

/// Writes the outcome of an attempt to a file in `directory`, for `reload_and_wait` to read.
void publish_report(const std::string& directory, const LoadResult& result);

/// Sends SIGHUP to a daemon, and returns the outcome of the first attempt that started after the signal. Both
/// processes share the monotonic clock, so an earlier attempt cannot be mistaken for it. Throws if the reload
/// failed.
std::string reload_and_wait(int pid, const std::string& directory);

}  // namespace mdctrig::daemon
