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
  /// As `post`, for a task with a result. The future of a task that is dropped throws.
  template <class Task>
  auto call(Task task) {
    const auto shared = std::make_shared<std::packaged_task<decltype(task())()>>(std::move(task));
    auto result = shared->get_future();
    post([shared] { (*shared)(); });
    return result;
  }
  /// Waits until the tasks so far have run. False if `deadline` came first.
  bool flush(link::Time deadline);

 private:
  std::size_t max_tasks_;
  std::atomic<std::size_t> unfinished_ = 0;
  std::unique_ptr<boost::asio::thread_pool> thread_;
};

/// The result of a task that uses a file system, or what it threw. Throws too if `deadline` comes first.
template <class T>
T await_file_system(std::future<T> result, link::Time deadline) {
  if (result.wait_until(deadline) != std::future_status::ready)
    throw Error("the folder's file system does not answer");
  return result.get();
}

}  // namespace mdctrig::daemon
