#pragma once

#include <boost/random/mersenne_twister.hpp>
#include <cstdint>
#include <numbers>

namespace mdctrig {

/// One stream of random numbers. Boost's distributions, unlike the standard's, are the same everywhere.
class Random {
 public:
  /// Each event uses its number as `stream`, so an event does not depend on which thread made the others.
  Random(std::uint64_t seed, std::uint64_t stream);
  /// Each of these effects has a stream of its own, so turning it on does not change an event's tracks and
  /// wires.
  enum class Purpose { electronics, dead_wires, late_pulses, noise };
  Random(std::uint64_t seed, std::uint64_t stream, Purpose purpose);

  /// In [0, 1).
  double uniform() { return static_cast<double>(static_cast<std::int64_t>(engine_() >> 11)) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  int below(int count) { return static_cast<int>(uniform() * count); }
  bool chance(double probability) { return uniform() < probability; }
  int sign() { return chance(0.5) ? 1 : -1; }
  double azimuth() { return uniform(0, 2 * std::numbers::pi); }
  double normal();
  double exponential(double mean);
  int poisson(double mean);

 private:
  boost::random::mt19937_64 engine_;
};

}  // namespace mdctrig
