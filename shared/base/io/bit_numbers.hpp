#pragma once

#include <array>
#include <cstdint>

namespace mdctrig {

/// For each byte, the numbers of its set bits in rising order, and then zeros. As a shuffle, a row moves the
/// chosen lanes of a vector to its front.
inline constexpr std::array<std::array<std::uint8_t, 8>, 256> set_bit_numbers = [] {
  std::array<std::array<std::uint8_t, 8>, 256> numbers{};
  for (int bits = 0; bits < 256; ++bits)
    for (int bit = 0, to = 0; bit < 8; ++bit)
      if ((bits >> bit & 1) != 0) numbers[bits][to++] = bit;
  return numbers;
}();

}  // namespace mdctrig
