#pragma once

#include "mdctrig/match/cuda/kernels.hpp"

namespace mdctrig::cuda {

/// Like `launch_match`, with the templates in device memory.
void launch_plain_match(std::span<const Template> templates, const Tables& tables, DeviceArrays arrays,
                        unsigned events, cudaStream_t stream);

}  // namespace mdctrig::cuda
