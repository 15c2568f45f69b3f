#pragma once

#include <benchmark/benchmark.h>

#include <mutex>

#include "mdctrig/filter/rule.hpp"

namespace mdctrig::bench {

/// A sample, repeated until it outgrows the caches, and what to decide it by.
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

  // Setting these up takes longer than measuring, so they are kept from run to run and shared by the threads.
  mutable std::recursive_mutex mutex_;
  mutable std::size_t events_per_frame_ = 0;
  mutable Bytes frames_;
  mutable const Backend* backend_ = nullptr;
  mutable std::vector<std::unique_ptr<Batch>> batches_;
};

/// Times `step(i)`, which returns how many events it did, round and round this thread's share of the i below
/// `count`.
template <class Step>
void rotate(benchmark::State& state, std::size_t count, Step step) {
  const std::size_t share = count / state.threads();
  const std::size_t first = share * state.thread_index();
  if (share == 0) return state.SkipWithError("more threads than work");
  for (std::size_t i = 0; i < share; ++i) step(first + i);  // So that no page is new to the clock.
  std::size_t events = 0;
  for (std::size_t i = 0; [[maybe_unused]] auto iteration : state) events += step(first + i++ % share);
  state.SetItemsProcessed(static_cast<std::int64_t>(events));
}

/// Adds the kernels alone, and the bus alone, for the CUDA backend.
void add_cuda_benchmarks(const Workload& workload, const Backend& backend);

}  // namespace mdctrig::bench
