#include "trainer/refine/team.hpp"

#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <exception>
#include <latch>

namespace mdctrig::train {
namespace {

/// Shared, because a helper may come to it after the loop is over.
struct Loop {
  Loop(std::size_t count, const std::function<void(std::size_t)>& step)
      : count(count), step(step), done(count) {}

  void work() {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        step(index);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
      done.count_down();
    }
  }

  std::size_t count;
  const std::function<void(std::size_t)>& step;
  std::latch done;
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
};

}  // namespace

struct Team::Pool : boost::asio::thread_pool {
  using thread_pool::thread_pool;
};

Team::Team(unsigned threads) : helpers_(threads - 1), pool_(std::make_unique<Pool>(helpers_)) {}

Team::~Team() = default;

void Team::run(std::size_t count, const std::function<void(std::size_t)>& step) {
  const auto loop = std::make_shared<Loop>(count, step);
  for (unsigned i = 0; i < helpers_; ++i) boost::asio::post(*pool_, [loop] { loop->work(); });
  loop->work();
  loop->done.wait();
  if (loop->failure) std::rethrow_exception(loop->failure);
}

}  // namespace mdctrig::train
