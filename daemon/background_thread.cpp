#include "background_thread.hpp"

// Boost 1.74's Asio uses std::exchange without including it.
#include <utility>

#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <future>

#include "process.hpp"

namespace mdctrig::daemon {

namespace asio = boost::asio;

BackgroundThread::BackgroundThread(const char* name, Priority priority, std::size_t max_tasks)
    : max_tasks_(max_tasks), thread_(std::make_unique<asio::thread_pool>(1)) {
  asio::post(*thread_, [name, priority] {
    name_thread(name);
    if (priority == Priority::low) lower_thread_priority();
  });
}

BackgroundThread::~BackgroundThread() = default;

bool BackgroundThread::post(std::function<void()> task) {
  if (++unfinished_ > max_tasks_) {
    --unfinished_;
    return false;
  }
  asio::post(*thread_, [this, task = std::move(task)] {
    task();
    --unfinished_;
  });
  return true;
}

bool BackgroundThread::flush(link::Time deadline) {
  return asio::post(*thread_, std::packaged_task<void()>([] {})).wait_until(deadline) ==
         std::future_status::ready;
}

}  // namespace mdctrig::daemon
