#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "batcher.hpp"
#include "mdctrig/link/event_descriptor.hpp"
#include "settings.hpp"

namespace mdctrig::daemon {

/// The threads that check and filter batches. Each thread has its own Filter, and so its own pinned memory.
/// Only the loop's thread calls these functions.
class Workers {
 public:
  /// Allocates and pins all batch memory.
  Workers(const Settings& settings, const Backend& backend, const Chamber& chamber);
  ~Workers();

  /// False if the kernel refused to lock the memory.
  bool pinned() const { return pinned_; }
  /// Readable when a batch is done.
  int descriptor() const { return done_signal_.get(); }
  /// Allows one batch more than there are threads, so that a worker need not wait for the loop between
  /// batches.
  bool has_room() const { return batches_.size() <= threads_.size(); }

  /// Takes over all of `batches`.
  void start(FrameBatches& batches);
  /// Moves finished batches to `batches`, in the order in which they were started.
  void collect(FrameBatches& batches);
  bool idle() const { return batches_.empty(); }
  std::uint64_t collected() const { return collected_; }

 private:
  void work(Filter& filter);
  /// Waits for a batch that no worker has taken. Returns null when the workers must stop.
  FrameBatch* next_batch();

  bool plain_input_;
  bool pinned_ = true;
  std::vector<Filter> filters_;
  link::EventDescriptor done_signal_;
  std::uint64_t collected_ = 0;

  /// Guards `next_`, `stopping_`, the links of `batches_`, and each batch's `done`. The rest of a batch
  /// belongs to its worker from when `next_` passes it until it is done.
  std::mutex mutex_;
  std::condition_variable work_waits_;
  FrameBatches batches_;
  FrameBatches::iterator next_ = batches_.end();
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace mdctrig::daemon
