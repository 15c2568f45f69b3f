#pragma once

#include <functional>
#include <memory>
#include <string>

#include "mdctrig/filter/rule.hpp"
#include "settings.hpp"

namespace mdctrig::daemon {

struct Attempt {
  link::Time started;                ///< Before any file was opened.
  std::shared_ptr<const Rule> rule;  ///< None if it failed.
  std::string verdict;               ///< The rule's description, or what was wrong.
};

/// Reads the library and conditions again and prepares them for `backend`. For the loader's thread.
Attempt attempt_reload(const Settings& settings, const Backend& backend, const Chamber& chamber);

/// Runs one attempt at a time. An attempt under way may have read the files before they changed, so any
/// number of requests during it lead to exactly one more.
class Reloader {
 public:
  struct Actions {
    std::function<void()> start_attempt;  ///< Whose end is reported to `finished`.
    std::function<void(const Attempt&)> apply;
    std::function<void()> all_done;
  };

  explicit Reloader(Actions actions) : actions_(std::move(actions)) {}
  void request();
  void finished(const Attempt& attempt);

 private:
  Actions actions_;
  bool busy_ = false;
  bool again_ = false;
};

/// Leaves an attempt's verdict in `directory`, for `reload_and_wait`.
void publish_verdict(const std::string& directory, const Attempt& attempt);

/// Sends SIGHUP to a daemon and waits for the verdict of an attempt that started after that. The monotonic
/// clock is the same in both processes, so no earlier verdict can be mistaken for it. Throws if it is bad.
std::string reload_and_wait(int pid, const std::string& directory);

}  // namespace mdctrig::daemon
