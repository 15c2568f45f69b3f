#include "mdctrig/simulation/random.hpp"

#include <array>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

Random::Random(std::uint64_t seed, std::uint64_t stream)
    : engine_(hash(std::as_bytes(std::span<const std::uint64_t>(std::array{seed, stream})))) {}

Random::Random(std::uint64_t seed, std::uint64_t stream, Purpose purpose)
    : engine_(hash(std::as_bytes(
          std::span<const std::uint64_t>(std::array{seed, stream, static_cast<std::uint64_t>(purpose)})))) {}

double Random::normal() { return boost::random::normal_distribution<>()(engine_); }

double Random::exponential(double mean) {
  return mean * boost::random::exponential_distribution<>()(engine_);
}

int Random::poisson(double mean) {
  return mean > 0 ? boost::random::poisson_distribution<>(mean)(engine_) : 0;
}

}  // namespace mdctrig
