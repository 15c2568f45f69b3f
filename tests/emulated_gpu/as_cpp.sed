# Rewrites the two pieces of CUDA's syntax that no macro can, and keeps each line's number.
s/(\w+)<<<([^<>]*)>>>/emulated_gpu::launch(\1, {\2})/g
s/extern __shared__ __align__\(16\) (\S+) (\w+)\[\];/auto* const \2 = static_cast<\1*>(emulated_gpu::place.dynamic_shared_memory);/
