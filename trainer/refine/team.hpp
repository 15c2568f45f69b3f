#pragma once

#include <functional>
#include <memory>

namespace mdctrig::train {

/// Threads that share thousands of loops of a millisecond each.
///
/// The caller works too, and waits only for steps that another thread has begun. OpenMP would wait for every
/// thread at the end of every loop, which is ruinous on a busy machine.
class Team {
 public:
  explicit Team(unsigned threads);
  ~Team();

  /// Calls `step` once with each number below `count`. The first exception is thrown again here.
  void run(std::size_t count, const std::function<void(std::size_t)>& step);

 private:
  struct Pool;
  unsigned helpers_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace mdctrig::train
