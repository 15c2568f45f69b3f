// Each queues one kernel on a stream.
#pragma once

#include "mdctrig/match/cuda/runtime.hpp"
#include "mdctrig/match/cuda/steps.hpp"

namespace mdctrig::cuda {

/// Lets the largest chamber's planes into shared memory. Once for each device.
void prepare_kernels();

void launch_match(const Tables& tables, DeviceArrays arrays, unsigned events, cudaStream_t stream);
void launch_gather(const Tables& tables, DeviceArrays arrays, unsigned first, unsigned events,
                   cudaStream_t stream);
/// Copies the output to pinned host memory. Only the device knows its size, so a kernel does this in one trip
/// where the copy engine would need two.
void launch_publish(const BatchMemory* device, BatchMemory* host, unsigned events, cudaStream_t stream);

}  // namespace mdctrig::cuda
