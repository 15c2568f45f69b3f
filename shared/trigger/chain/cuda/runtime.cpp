#include "mdctrig/chain/cuda/runtime.hpp"

#include "mdctrig/io/error.hpp"

namespace mdctrig::cuda {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Forgets an error that is not sticky, so that the next launch is not blamed for it.
  throw Error("CUDA cannot {}: {}", action, cudaGetErrorString(status));
}

namespace {

/// Returns a deleter that selects the current device before it calls `free`. Any thread may run the deleter,
/// and a thread that has selected no device would otherwise create a context on device 0.
template <class Thing>
auto on_this_device(cudaError_t (*free)(Thing*)) {
  int device = 0;
  check(cudaGetDevice(&device), "ask for its device");
  return [=](Thing* thing) {
    cudaSetDevice(device);
    free(thing);
  };
}

}  // namespace

Memory device_memory(std::size_t bytes) {
  void* address = nullptr;
  check(cudaMalloc(&address, bytes), fmt::format("allocate {} bytes on the device", bytes));
  return {address, on_this_device(cudaFree)};
}

Memory pinned_memory(std::size_t bytes) {
  void* address = nullptr;
  check(cudaHostAlloc(&address, bytes, cudaHostAllocMapped),
        fmt::format("pin {} bytes of host memory", bytes));
  return {address, on_this_device(cudaFreeHost)};
}

Stream new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return {stream, on_this_device(cudaStreamDestroy)};
}

}  // namespace mdctrig::cuda
