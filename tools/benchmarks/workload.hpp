#pragma once

#include <benchmark/benchmark.h>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/match/backend.hpp"

namespace mdctrig::bench {

/// A sample, repeated until it outgrows the caches, and a library.
struct Workload {
  std::string events_path;
  Library library;

  /// Frames of `events_per_frame` events, back to back.
  Bytes frames(std::size_t events_per_frame) const;
  /// Full batches, ready to match.
  std::vector<std::unique_ptr<Batch>> batches(const Backend& backend) const;
};

/// Times `step(i)`, which returns how many events it did, for each i below `count` in turn, round and round.
template <class Step>
void rotate(benchmark::State& state, std::size_t count, Step step) {
  for (std::size_t i = 0; i < count; ++i) step(i);  // So that no page is new to the clock.
  std::size_t events = 0;
  for (std::size_t i = 0; [[maybe_unused]] auto iteration : state) events += step(i++ % count);
  state.SetItemsProcessed(static_cast<std::int64_t>(events));
}

/// Adds the kernels alone, and the bus alone, for the CUDA backend.
void add_cuda_benchmarks(const Workload& workload, const Backend& backend);

}  // namespace mdctrig::bench
