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

/// Runs tasks in order on a thread of its own, from a bounded queue. The daemon uses such a thread for
/// anything that can block on the outside world, such as a disk, the reader of the log or systemd.
class BackgroundThread {
 public:
  BackgroundThread(const char* name, Priority priority, std::size_t max_tasks = SIZE_MAX);
  /// Waits for the running task, and drops the queued ones.
  ~BackgroundThread();

  /// Queues a task without waiting. If `max_tasks` are unfinished, drops the task and returns false.
  bool post(std::function<void()> task);
  /// As `post`, for a task with a result. The future of a task that is dropped throws.
  template <class Task>
  auto call(Task task) {
    const auto shared = std::make_shared<std::packaged_task<decltype(task())()>>(std::move(task));
    auto result = shared->get_future();
    post([shared] { (*shared)(); });
    return result;
  }
  /// Waits until all tasks posted so far have run. Returns false if `deadline` comes first.
  bool flush(link::Time deadline);

 private:
  std::size_t max_tasks_;
  std::atomic<std::size_t> unfinished_ = 0;
  std::unique_ptr<boost::asio::thread_pool> thread_;
};

/// Waits for a task that uses a file system, and returns its result or rethrows its exception. Throws an
/// Error if `deadline` comes first.
template <class T>
T await_file_system(std::future<T> result, link::Time deadline) {
  if (result.wait_until(deadline) != std::future_status::ready)
    throw Error("the folder's file system does not answer");
  return result.get();
}

}  // namespace mdctrig::daemon
