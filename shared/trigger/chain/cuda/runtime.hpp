// The CUDA runtime, with every call checked and every resource owned.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <string_view>

namespace mdctrig::cuda {

/// Throws an Error that says what could not be done, and why.
void check(cudaError_t status, std::string_view action);

/// Selects `device` for the calling thread. The functions below allocate on the selected device. Freeing
/// memory or a stream selects the device that it belongs to.
inline void use_device(int device) { check(cudaSetDevice(device), "use the device"); }

using Memory = std::unique_ptr<void, std::function<void(void*)>>;
using Stream = std::unique_ptr<CUstream_st, std::function<void(cudaStream_t)>>;

Memory device_memory(std::size_t bytes);
/// Page-locked host memory that kernels can access.
Memory pinned_memory(std::size_t bytes);
/// Creates a stream that never waits for the default stream, on which libraries are uploaded.
Stream new_stream();

}  // namespace mdctrig::cuda
