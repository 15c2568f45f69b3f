#pragma once

#include "mdctrig/match/cuda/kernels.hpp"

namespace mdctrig::cuda {

/// Like `launch_match`.
void launch_plain_match(const Tables& tables, DeviceArrays arrays, unsigned events, cudaStream_t stream);

}  // namespace mdctrig::cuda
