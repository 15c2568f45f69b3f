#include "mdctrig/chain/cuda/block.cuh"
#include "mdctrig/chain/cuda/kernels.hpp"

namespace mdctrig::cuda {
namespace {

__global__ void __launch_bounds__(Block::threads)
    decide_kernel(const __grid_constant__ Tables tables, DeviceArrays arrays) {
  extern __shared__ __align__(16) std::uint32_t shared[];
  Block block;
  decide_event(block, tables, arrays, shared, blockIdx.x);
}

__global__ void __launch_bounds__(Block::threads)
    gather_kernel(const __grid_constant__ Tables tables, DeviceArrays arrays, unsigned first) {
  Block block;
  gather_event(block, tables, arrays, first, first + blockIdx.x);
}

__global__ void publish_kernel(const BatchMemory* device, BatchMemory* host, unsigned events) {
  for_each_output(*device, *host, events, [](const void* from, void* to, std::size_t bytes) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i * sizeof(uint4) < bytes;
         i += gridDim.x * blockDim.x)
      static_cast<uint4*>(to)[i] = static_cast<const uint4*>(from)[i];
  });
}

}  // namespace

const void* decide_kernel_address() { return reinterpret_cast<const void*>(decide_kernel); }

void launch_decide(const Tables& tables, DeviceArrays arrays, unsigned events, cudaStream_t stream) {
  decide_kernel<<<events, Block::threads, shared_words(tables) * sizeof(std::uint32_t), stream>>>(tables,
                                                                                                  arrays);
  check(cudaGetLastError(), "launch the chain");
}

void launch_gather(const Tables& tables, DeviceArrays arrays, unsigned first, unsigned events,
                   cudaStream_t stream) {
  gather_kernel<<<events - first, Block::threads, 0, stream>>>(tables, arrays, first);
  check(cudaGetLastError(), "launch the gather kernel");
}

void launch_publish(const BatchMemory* device, BatchMemory* host, unsigned events, cudaStream_t stream) {
  // Enough threads to fill the bus, and few enough to leave the multiprocessors to the other streams.
  publish_kernel<<<64, 256, 0, stream>>>(device, host, events);
  check(cudaGetLastError(), "launch the publish kernel");
}

}  // namespace mdctrig::cuda
