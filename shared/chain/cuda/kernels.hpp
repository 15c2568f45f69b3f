// Each queues one kernel on a stream.
#pragma once

#include "mdctrig/chain/cuda/chain.hpp"
#include "mdctrig/chain/cuda/runtime.hpp"

namespace mdctrig::cuda {

/// For the runtime's calls on a kernel's attributes.
const void* decide_kernel_address();

void launch_decide(const Tables& tables, DeviceArrays arrays, unsigned events, cudaStream_t stream);
void launch_gather(const Tables& tables, DeviceArrays arrays, unsigned first, unsigned events,
                   cudaStream_t stream);
/// Copies the output to pinned host memory. Only the device knows its size, so a kernel does this in one trip
/// where the copy engine would need two.
void launch_publish(const BatchMemory* device, BatchMemory* host, unsigned events, cudaStream_t stream);

}  // namespace mdctrig::cuda
