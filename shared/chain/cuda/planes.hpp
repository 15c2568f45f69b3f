#pragma once

#include <bit>

#include "mdctrig/chain/cuda/tables.hpp"
#include "mdctrig/chain/host_device.hpp"

namespace mdctrig::cuda {

MDCTRIG_HOST_DEVICE void atomic_or(std::uint32_t& word, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(&word, bits);
#else
  word |= bits;
#endif
}

MDCTRIG_HOST_DEVICE void atomic_add(std::uint32_t& word, std::uint32_t term) {
#ifdef __CUDA_ARCH__
  atomicAdd(&word, term);
#else
  word += term;
#endif
}

MDCTRIG_HOST_DEVICE int count_bits(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  return std::popcount(word);
#endif
}

/// The 32 bits from bit `shift` mod 32 of `low` on.
MDCTRIG_HOST_DEVICE std::uint32_t funnel(std::uint32_t low, std::uint32_t high, unsigned shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, shift);
#else
  return (std::uint64_t{high} << word_bits | low) >> shift % word_bits;
#endif
}

/// The cells of a window that are in its first column.
inline constexpr Mask first_column = 0x0101010101010101;

/// Four words of a plane, and the next, into which their last windows reach.
struct Strip {
  std::uint32_t words[strip_words + 1];
};

/// Bits in shared memory that many threads set at once. One word past the last can be read.
struct Planes {
  std::uint32_t* words;

  MDCTRIG_HOST_DEVICE bool test(unsigned bit) const {
    return (words[bit / word_bits] >> bit % word_bits & 1) != 0;
  }

  MDCTRIG_HOST_DEVICE std::span<const std::uint32_t> first(std::size_t count) const { return {words, count}; }

  MDCTRIG_HOST_DEVICE std::uint32_t word_at(unsigned bit) const {
    return funnel(words[bit / word_bits], words[bit / word_bits + 1], bit);
  }
  MDCTRIG_HOST_DEVICE std::uint8_t byte_at(unsigned bit) const { return word_at(bit); }

  /// `word` is a multiple of `strip_words`.
  MDCTRIG_HOST_DEVICE Strip strip_at(unsigned word) const {
#ifdef __CUDA_ARCH__
    const uint4 four = *reinterpret_cast<const uint4*>(words + word);  // Four loads would share banks.
    return {four.x, four.y, four.z, four.w, words[word + 4]};
#else
    return {words[word], words[word + 1], words[word + 2], words[word + 3], words[word + 4]};
#endif
  }

  /// Adds up to eight bits, from `bit` on.
  MDCTRIG_HOST_DEVICE void add(unsigned bit, std::uint8_t bits) const {
    const std::uint64_t shifted = std::uint64_t{bits} << bit % word_bits;
    if (static_cast<std::uint32_t>(shifted) != 0) atomic_or(words[bit / word_bits], shifted);
    if (shifted >> word_bits != 0) atomic_or(words[bit / word_bits + 1], shifted >> word_bits);
  }
};

}  // namespace mdctrig::cuda
