#pragma once

#include <benchmark/benchmark.h>

#include <mutex>

#include "mdctrig/filter/rule.hpp"

namespace mdctrig::bench {

/// A benchmark's input: a sample of events, repeated until it outgrows the caches, with a library and
/// conditions.
class Workload {
 public:
  Workload(const std::string& events_path, Library library, Conditions conditions);

  /// Frames of `events_per_frame` events, back to back. Valid until a call with another size.
  ByteView frames(std::size_t events_per_frame) const;
  /// Full batches, ready for the chain. Valid until a call with another backend.
  std::span<const std::unique_ptr<Batch>> batches(const Backend& backend) const;

  const Library library;
  const Conditions conditions;

 private:
  Bytes sample_;

  // Building the frames and batches takes longer than a measurement, so they are cached between runs and
  // shared by the threads.
  mutable std::recursive_mutex mutex_;
  mutable std::size_t events_per_frame_ = 0;
  mutable Bytes frames_;
  mutable const Backend* backend_ = nullptr;
  mutable std::vector<std::unique_ptr<Batch>> batches_;
};

/// Times `step(i)`, which returns the number of events that it processed. The indices below `count` are
/// divided among the threads, and each thread cycles through its share.
template <class Step>
void rotate(benchmark::State& state, std::size_t count, Step step) {
  const std::size_t share = count / state.threads();
  const std::size_t first = share * state.thread_index();
  if (share == 0) return state.SkipWithError("more threads than work");
  for (std::size_t i = 0; i < share; ++i) step(first + i);  // Warm up, so that no page fault is timed.
  std::size_t events = 0;
  for (std::size_t i = 0; [[maybe_unused]] auto iteration : state) events += step(first + i++ % share);
  state.SetItemsProcessed(static_cast<std::int64_t>(events));
}

/// Registers the CUDA benchmarks of the kernels alone and of the transfers alone.
void add_cuda_benchmarks(const Workload& workload, const Backend& backend);

}  // namespace mdctrig::bench
