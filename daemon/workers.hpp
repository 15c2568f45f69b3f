#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "batcher.hpp"
#include "settings.hpp"

namespace mdctrig::daemon {

/// The threads that check and filter batches. Each has a filter, and so a pinned batch, of its own.
/// Only the loop's thread calls these functions.
class Workers {
 public:
  /// Allocates and pins all batch memory.
  Workers(const Settings& settings, const Backend& backend, const Chamber& chamber);
  ~Workers();

  /// False if the kernel refused to lock the memory.
  bool pinned() const { return pinned_; }
  /// Readable when a job is done.
  int descriptor() const { return done_signal_; }
  /// One job more than there are threads, so that none waits for the loop between two.
  bool has_room() const { return jobs_.size() <= threads_.size(); }

  /// Takes over all of `jobs`.
  void start(Jobs& jobs);
  /// Moves finished jobs to `jobs`, in the order in which they were started.
  void collect(Jobs& jobs);
  /// Whether a job that was in hand at the last call is still not collected.
  bool stalled();

 private:
  void work(Filter& filter);

  bool plain_input_;
  bool pinned_ = true;
  std::vector<Filter> filters_;
  int done_signal_;
  std::uint64_t collected_ = 0;
  std::uint64_t started_at_last_look_ = 0;

  /// Guards `next_`, `stopping_`, the links of `jobs_`, and each job's `done`. The rest of a job belongs to
  /// its worker from when `next_` passes it until it is done.
  std::mutex mutex_;
  std::condition_variable work_waits_;
  Jobs jobs_;
  Jobs::iterator next_ = jobs_.end();
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace mdctrig::daemon
