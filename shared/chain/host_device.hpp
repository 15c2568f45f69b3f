#pragma once

/// Marks a function that CUDA kernels call, and that host code and the tests call too.
#ifdef __CUDACC__
#define MDCTRIG_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define MDCTRIG_HOST_DEVICE inline
#endif
