#include "mdctrig/io/parallel.hpp"

#include <sched.h>

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace mdctrig {
namespace {

class Turns {
 public:
  explicit Turns(const OrderedSteps& steps) : steps_(steps) {}

  void serve(unsigned thread) {
    try {
      for (std::uint64_t job = 0; fetch(thread, job);) {
        steps_.work(thread);
        if (!deliver(thread, job)) return;
      }
    } catch (...) {
      const std::lock_guard lock(delivering_);
      if (!failure_) failure_ = std::current_exception();
      delivered_one_.notify_all();
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  bool fetch(unsigned thread, std::uint64_t& job) {
    const std::lock_guard lock(fetching_);
    if (exhausted_) return false;
    exhausted_ = true;  // Stays so if the step throws.
    exhausted_ = !steps_.fetch(thread);
    job = fetched_++;
    return !exhausted_;
  }

  bool deliver(unsigned thread, std::uint64_t job) {
    std::unique_lock lock(delivering_);
    delivered_one_.wait(lock, [&] { return delivered_ == job || failure_; });
    if (failure_) return false;
    steps_.deliver(thread);
    ++delivered_;
    delivered_one_.notify_all();
    return true;
  }

  const OrderedSteps& steps_;

  std::mutex fetching_;  // Guards the next two.
  std::uint64_t fetched_ = 0;
  bool exhausted_ = false;

  std::mutex delivering_;  // Guards the rest.
  std::condition_variable delivered_one_;
  std::uint64_t delivered_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

unsigned available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void run_in_order(unsigned threads, const OrderedSteps& steps) {
  Turns turns(steps);
  {
    std::vector<std::jthread> others;
    for (unsigned thread = 1; thread < threads; ++thread) others.emplace_back(&Turns::serve, &turns, thread);
    turns.serve(0);
  }
  turns.rethrow();
}

}  // namespace mdctrig
