// Runs a kernel with a fiber for each CUDA thread. Blocks, warps and lanes take their turns in a shuffled
// order, and a thread runs until its next barrier or ballot.
//
// To ThreadSanitizer each fiber is a thread, and only barriers order them. So the sanitizer reports a race
// within a block whether or not it changes the output. Blocks run one after the other in the same fibers,
// which hides races between blocks. This file is not instrumented, since all fibers share its state.
#include <sanitizer/tsan_interface.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <random>
#include <ranges>

#include "tests/emulated_gpu/fenced_memory.hpp"
#include "tests/emulated_gpu/launch.hpp"

// These are null in a program without the sanitizer.
#pragma weak __tsan_acquire
#pragma weak __tsan_create_fiber
#pragma weak __tsan_get_current_fiber
#pragma weak __tsan_release
#pragma weak __tsan_switch_to_fiber

// Without this option the sanitizer sleeps for a second at exit, waiting for the fibers.
extern "C" const char* __tsan_default_options() {
  return "atexit_sleep_ms=0";
}  // NOLINT(readability-identifier-naming)

namespace emulated_gpu {
namespace {

constexpr unsigned warp_size = 32;

/// Tells the sanitizer that all that came before a `release` happens before all that follows an `acquire`.
struct Order {
  void release() {
    if (__tsan_release) __tsan_release(this);
  }
  void acquire() {
    if (__tsan_acquire) __tsan_acquire(this);
  }
};

/// Why a thread has handed control back.
enum class Stop { barrier, ballot, end, trap };

class Thread {
 public:
  /// The thread runs the current kernel, then the next, and so on, so its fiber is made only once.
  explicit Thread(const std::function<void()>* const& kernel)
      : fiber_(std::allocator_arg, boost::context::protected_fixedsize_stack(256 << 10),
               [this, &kernel](boost::context::fiber&& scheduler) -> boost::context::fiber {
                 for (scheduler_ = std::move(scheduler);; stop_at(Stop::end)) {
                   block_start.acquire();
                   (*kernel)();
                   block_end.release();
                 }
               }) {}

  /// Called by the scheduler.
  void run() {
    running = this;
    if (identity_) {
      scheduler_identity_ = __tsan_get_current_fiber();
      __tsan_switch_to_fiber(identity_, __tsan_switch_to_fiber_no_sync);
    }
    fiber_ = std::move(fiber_).resume();
  }

  /// Called by the thread itself.
  void stop_at(Stop why) {
    stop = why;
    if (identity_) __tsan_switch_to_fiber(scheduler_identity_, __tsan_switch_to_fiber_no_sync);
    scheduler_ = std::move(scheduler_).resume();
  }

  static inline Thread* running = nullptr;
  static inline Order block_start, block_end;

  Stop stop = Stop::end;
  unsigned votes = 0;  ///< At a ballot, first the thread's own vote and then the warp's votes.

 private:
  void* identity_ = __tsan_create_fiber ? __tsan_create_fiber(0) : nullptr;
  void* scheduler_identity_ = nullptr;
  boost::context::fiber scheduler_;
  boost::context::fiber fiber_;
};

class Scheduler {
 public:
  bool run_grid(const Configuration& configuration, const std::function<void()>& kernel) {
    kernel_ = &kernel;
    while (threads_->size() < configuration.threads) threads_->emplace_back(kernel_);
    FencedMemory shared(configuration.shared_bytes);
    place = {.grid = {configuration.blocks}, .dynamic_shared_memory = shared.bytes().data()};
    for (const unsigned block : shuffled(0, configuration.blocks)) {
      place.block = {block};
      shared.fill_with_rubbish();
      if (run_block(configuration.threads) != Stop::trap) continue;
      threads_ = new std::deque<Thread>;  // The old fibers are abandoned in mid-kernel.
      return false;
    }
    return true;
  }

  /// Two barriers alternate, because a thread may reach the next barrier before the others have left this
  /// one.
  Order& current_barrier() { return barriers_[barriers_passed_ % 2]; }

 private:
  Stop run_block(unsigned threads) {
    std::vector<std::vector<unsigned>> warps;
    for (const unsigned warp : shuffled(0, (threads + warp_size - 1) / warp_size))
      warps.push_back(shuffled(warp * warp_size, std::min(threads, (warp + 1) * warp_size)));
    Thread::block_start.release();
    for (;; ++barriers_passed_) {
      std::ranges::shuffle(warps, random_);
      const Stop stop = run_warp(warps.front());
      for (const auto& lanes : warps | std::views::drop(1))
        if (stop != Stop::trap && run_warp(lanes) != stop) fail("not all warps of a block reach a barrier");
      if (stop == Stop::barrier) continue;
      Thread::block_end.acquire();
      return stop;
    }
  }

  /// Runs a warp's lanes through any ballots, until they stop for another reason.
  Stop run_warp(std::span<const unsigned> lanes) {
    for (;;) {
      unsigned votes = 0;
      for (const unsigned lane : lanes) {
        Thread& thread = (*threads_)[lane];
        place.thread = {lane};
        thread.run();
        if (thread.stop == Stop::trap) return Stop::trap;
        if (thread.stop != (*threads_)[lanes.front()].stop)
          fail("not all lanes of a warp reach a barrier or ballot");
        votes |= thread.votes << lane % warp_size;
      }
      if (Thread::running->stop != Stop::ballot) return Thread::running->stop;
      for (const unsigned lane : lanes) (*threads_)[lane].votes = votes;
    }
  }

  std::vector<unsigned> shuffled(unsigned begin, unsigned end) {
    auto numbers = std::views::iota(begin, end) | std::ranges::to<std::vector>();
    std::ranges::shuffle(numbers, random_);
    return numbers;
  }

  std::deque<Thread>* threads_ = new std::deque<Thread>;  ///< Never destroyed, since their fibers never end.
  const std::function<void()>* kernel_ = nullptr;
  Order barriers_[2];
  unsigned barriers_passed_ = 0;
  std::minstd_rand random_;
};

Scheduler scheduler;

}  // namespace

Place place;

void fail(const char* fault) {
  std::fprintf(stderr, "emulated GPU: %s\n", fault);
  std::abort();
}

void barrier() {
  Order& order = scheduler.current_barrier();
  order.release();
  Thread::running->stop_at(Stop::barrier);
  order.acquire();
}

unsigned ballot(unsigned lanes, bool vote) {
  if (lanes != ~0U) fail("only ballots of a whole warp are emulated");
  Thread& thread = *Thread::running;
  thread.votes = vote ? 1 : 0;
  thread.stop_at(Stop::ballot);
  return thread.votes;
}

void trap() {
  Thread::block_end.release();
  Thread::running->stop_at(Stop::trap);
}

bool run_grid(const Configuration& configuration, const std::function<void()>& kernel) {
  return scheduler.run_grid(configuration, kernel);
}

}  // namespace emulated_gpu
