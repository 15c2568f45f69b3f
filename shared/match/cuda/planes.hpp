#pragma once

#include <bit>

#include "mdctrig/match/cuda/tables.hpp"

#ifdef __CUDACC__
#define MDCTRIG_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define MDCTRIG_HOST_DEVICE inline
#endif

namespace mdctrig::cuda {

MDCTRIG_HOST_DEVICE void atomic_or(std::uint32_t& word, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(&word, bits);
#else
  word |= bits;
#endif
}

MDCTRIG_HOST_DEVICE int count_bits(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  return std::popcount(word);
#endif
}

MDCTRIG_HOST_DEVICE int lowest_bit(std::uint32_t word) { return count_bits(~word & (word - 1)); }

/// Bits in shared memory that many threads set at once. One word past the last can be read.
struct Planes {
  std::uint32_t* words;

  MDCTRIG_HOST_DEVICE bool test(unsigned bit) const {
    return (words[bit / word_bits] >> bit % word_bits & 1) != 0;
  }

  /// The 32 bits from bit `shift`, which is under 32, of `word` on.
  MDCTRIG_HOST_DEVICE std::uint32_t read(unsigned word, unsigned shift) const {
    return (std::uint64_t{words[word + 1]} << word_bits | words[word]) >> shift % word_bits;
  }

  /// Adds up to eight bits, from `bit` on.
  MDCTRIG_HOST_DEVICE void add(unsigned bit, std::uint8_t bits) const {
    const std::uint64_t shifted = std::uint64_t{bits} << bit % word_bits;
    if (static_cast<std::uint32_t>(shifted) != 0) atomic_or(words[bit / word_bits], shifted);
    if (shifted >> word_bits != 0) atomic_or(words[bit / word_bits + 1], shifted >> word_bits);
  }
};

}  // namespace mdctrig::cuda
