#pragma once

#include <cstdint>

#include "mdctrig/chain/host_device.hpp"

namespace mdctrig::cuda {

/// The 64 cells of a window, in two 32-bit words, since a GPU has no wider registers. The kernels mostly
/// store one column in each byte. Transposed, with one row in each byte, the cells have the layout of a Mask.
struct alignas(8) Cells {
  MDCTRIG_HOST_DEVICE unsigned byte(int i) const { return (i < 4 ? low : high) >> 8 * (i % 4) & 0xff; }
  MDCTRIG_HOST_DEVICE Cells operator&(Cells other) const { return {low & other.low, high & other.high}; }
  MDCTRIG_HOST_DEVICE Cells operator|(Cells other) const { return {low | other.low, high | other.high}; }

  /// Returns the cells with all but the first `count` bytes cleared. `count` is at least 1.
  MDCTRIG_HOST_DEVICE Cells first_bytes(int count) const {
    const std::uint32_t in_last_word = ~0U >> (8 * (8 - count)) % 32;
    return count <= 4 ? Cells{low & in_last_word, 0} : Cells{low, high & in_last_word};
  }

  /// With rows and columns exchanged: bit 8i + j goes to bit 8j + i.
  MDCTRIG_HOST_DEVICE Cells transposed() const {
    const auto exchange = [](std::uint32_t word, std::uint32_t lower, int distance) {
      const std::uint32_t differing = (word ^ word >> distance) & lower;
      return word ^ differing ^ differing << distance;
    };
    // First within each 2 × 2 square, then within each 4 × 4 square, then between the two words.
    const auto in_squares = [&](std::uint32_t word) {
      return exchange(exchange(word, 0x00aa00aa, 7), 0x0000cccc, 14);
    };
    const Cells squares{in_squares(low), in_squares(high)};
    const std::uint32_t differing = (squares.low >> 4 ^ squares.high) & 0x0f0f0f0f;
    return {squares.low ^ differing << 4, squares.high ^ differing};
  }

  std::uint32_t low;
  std::uint32_t high;
};

}  // namespace mdctrig::cuda
