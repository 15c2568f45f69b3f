#include "mdctrig/chain/cuda/runtime.hpp"

#include "mdctrig/io/error.hpp"

namespace mdctrig::cuda {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Forgets an error that is not sticky, so that the next launch is not blamed for it.
  throw Error("CUDA cannot {}: {}", action, cudaGetErrorString(status));
}

Memory device_memory(std::size_t bytes) {
  void* address = nullptr;
  check(cudaMalloc(&address, bytes), fmt::format("allocate {} bytes on the device", bytes));
  Memory memory(address, cudaFree);
  check(cudaMemset(address, 0, bytes), "clear device memory");
  check(cudaStreamSynchronize(nullptr), "clear device memory");
  return memory;
}

Memory device_copy(const void* data, std::size_t bytes) {
  Memory memory = device_memory(bytes);
  check(cudaMemcpy(memory.get(), data, bytes, cudaMemcpyHostToDevice), "upload the library");
  // From pageable memory, the copy returns early.
  check(cudaStreamSynchronize(nullptr), "upload the library");
  return memory;
}

Memory pinned_memory(std::size_t bytes) {
  void* address = nullptr;
  check(cudaHostAlloc(&address, bytes, cudaHostAllocMapped),
        fmt::format("pin {} bytes of host memory", bytes));
  return {address, cudaFreeHost};
}

Stream new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return {stream, cudaStreamDestroy};
}

}  // namespace mdctrig::cuda
