#pragma once

#include <bit>
#include <cstdint>

/// Marks a function that both CUDA kernels and host code call.
#ifdef __CUDACC__
#define MDCTRIG_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define MDCTRIG_HOST_DEVICE inline __attribute__((always_inline))
#endif

namespace mdctrig {

/// The number of the lowest set bit, of which there is one.
MDCTRIG_HOST_DEVICE int lowest_bit(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __ffs(word) - 1;
#else
  return std::countr_zero(word);
#endif
}

}  // namespace mdctrig
