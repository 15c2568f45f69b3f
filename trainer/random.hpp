#pragma once

#include <cstdint>
#include <iterator>
#include <random>

namespace mdctrig::train {

/// The standard fixes the engine's numbers but not the distributions', so these draws are made here.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// In [0, 1).
  double uniform() { return static_cast<std::int64_t>(engine_() >> 11) * 0x1p-53; }
  bool chance(double probability) { return uniform() < probability; }
  std::size_t below(std::size_t end) { return engine_() % end; }
  const auto& one_of(const auto& values) { return values[below(std::size(values))]; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace mdctrig::train
