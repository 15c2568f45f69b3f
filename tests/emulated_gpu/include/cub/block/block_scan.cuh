// Stands in for CUB's scan, which is written in PTX. As with CUB's, every thread must call it, and a barrier
// must come before its storage is used again.
#pragma once

#include <cuda_runtime.h>

namespace cub {

enum BlockScanAlgorithm { BLOCK_SCAN_WARP_SCANS };

template <class T, unsigned Threads, BlockScanAlgorithm>
class BlockScan {
 public:
  struct TempStorage {
    T sums[Threads + 1];
  };

  explicit BlockScan(TempStorage& storage) : sums_(storage.sums) {}

  void ExclusiveSum(T term, T& before, T& total) {
    sums_[threadIdx.x + 1] = term;
    __syncthreads();
    if (threadIdx.x == 0) {
      sums_[0] = 0;
      for (unsigned i = 0; i < Threads; ++i) sums_[i + 1] += sums_[i];
    }
    __syncthreads();
    before = sums_[threadIdx.x];
    total = sums_[Threads];
  }

 private:
  T* sums_;
};

}  // namespace cub
