#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>

#include "mdctrig/io/error.hpp"
#include "mdctrig/link/options.hpp"

namespace boost::asio {
class thread_pool;  // NOLINT(readability-identifier-naming): Asio's name
}

namespace mdctrig::daemon {

enum class Priority { normal, low };

/// Runs tasks in order on a thread of its own. Whatever can block on something outside the daemon, such as a
/// disk, the reader of the log or systemd, is done on one of these, and its queue is bounded.
class BackgroundThread {
 public:
  BackgroundThread(const char* name, Priority priority, std::size_t max_tasks = SIZE_MAX);
  /// Waits for the task in hand, and drops the rest.
  ~BackgroundThread();

  /// Never waits. False, with the task dropped, if `max_tasks` are unfinished.
  bool post(std::function<void()> task);
  /// Runs a task that uses a file system, and gives what it returns or throws. Throws if `deadline` comes
  /// first.
  template <class Task>
  auto call(Task task, link::Time deadline) {
    const auto shared = std::make_shared<std::packaged_task<decltype(task())()>>(std::move(task));
    auto result = shared->get_future();
    if (!post([shared] { (*shared)(); }) || result.wait_until(deadline) != std::future_status::ready)
      throw Error("the folder's file system does not answer");
    return result.get();
  }
  /// Waits until the tasks so far have run. False if `deadline` came first.
  bool flush(link::Time deadline);

 private:
  std::size_t max_tasks_;
  std::atomic<std::size_t> unfinished_ = 0;
  std::unique_ptr<boost::asio::thread_pool> thread_;
};

}  // namespace mdctrig::daemon
