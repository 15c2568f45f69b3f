// The declarations that nvcc implicitly gives a .cu file, so that the C++ compiler can compile such a file.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "tests/emulated_gpu/launch.hpp"

#define __CUDA_ARCH__ 900
#define __global__
#define __device__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static  // One block runs at a time.

#define threadIdx emulated_gpu::place.thread
#define blockIdx emulated_gpu::place.block
#define gridDim emulated_gpu::place.grid

inline void __syncthreads() { emulated_gpu::barrier(); }
inline unsigned __ballot_sync(unsigned lanes, bool vote) { return emulated_gpu::ballot(lanes, vote); }
inline void __trap() { emulated_gpu::trap(); }

// As on a GPU, these atomics are relaxed: they order no other memory access.
inline unsigned atomicOr(unsigned* word, unsigned bits) { return __atomic_fetch_or(word, bits, __ATOMIC_RELAXED); }
inline unsigned atomicAdd(unsigned* word, unsigned term) { return __atomic_fetch_add(word, term, __ATOMIC_RELAXED); }
inline unsigned atomicSub(unsigned* word, unsigned term) { return atomicAdd(word, -term); }

using std::max;
using std::min;
inline int __popc(unsigned word) { return std::popcount(word); }
inline int __ffs(int word) { return __builtin_ffs(word); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (std::uint64_t{high} << 32 | low) >> shift % 32;
}
inline int __dp4a(int a, int b, int sum) {
  for (int bit = 0; bit < 32; bit += 8) sum += std::int8_t(a >> bit) * std::int8_t(b >> bit);
  return sum;
}
inline unsigned __vaddss4(unsigned a, unsigned b) {
  unsigned sums = 0;
  for (int bit = 0; bit < 32; bit += 8)
    sums |= unsigned(std::clamp(std::int8_t(a >> bit) + std::int8_t(b >> bit), -128, 127) & 0xff) << bit;
  return sums;
}
