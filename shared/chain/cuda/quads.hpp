// Arithmetic on four signed bytes in a word, which a GPU has instructions for.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstdint>

#include "mdctrig/chain/host_device.hpp"

namespace mdctrig::cuda {

using Quad = std::uint32_t;

template <class Byte>
MDCTRIG_HOST_DEVICE Quad make_quad(Byte byte) {
  Quad quad = 0;
  for (int i = 0; i < 4; ++i) quad |= (static_cast<Quad>(byte(i)) & 0xff) << 8 * i;
  return quad;
}

MDCTRIG_HOST_DEVICE int byte_of(Quad quad, int i) { return static_cast<std::int8_t>(quad >> 8 * i); }

/// On the device, `bytes` must be aligned to 4.
template <std::size_t Size>
MDCTRIG_HOST_DEVICE Quad quad_at(const std::array<std::int8_t, Size>& bytes, int index) {
  static_assert(Size % 4 == 0);
  assert(reinterpret_cast<std::uintptr_t>(&bytes) % sizeof(Quad) == 0);
#ifdef __CUDA_ARCH__
  return reinterpret_cast<const Quad*>(&bytes)[index];
#else
  return make_quad([&](int i) { return bytes[4 * index + i]; });
#endif
}

MDCTRIG_HOST_DEVICE Quad saturated_add(Quad a, Quad b) {
#ifdef __CUDA_ARCH__
  return __vaddss4(a, b);
#else
  return make_quad([&](int i) { return std::clamp(byte_of(a, i) + byte_of(b, i), INT8_MIN, INT8_MAX); });
#endif
}

MDCTRIG_HOST_DEVICE Quad positive_part(Quad quad) {
  const Quad signs = quad >> 7 & 0x01010101;
  return quad & ~(signs * 0xff);
}

MDCTRIG_HOST_DEVICE int add_products(int sum, Quad a, Quad b) {
#ifdef __CUDA_ARCH__
  return __dp4a(static_cast<int>(a), static_cast<int>(b), sum);
#else
  for (int i = 0; i < 4; ++i) sum += byte_of(a, i) * byte_of(b, i);
  return sum;
#endif
}

}  // namespace mdctrig::cuda
