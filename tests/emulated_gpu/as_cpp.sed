# Rewrites the two pieces of CUDA syntax that a macro cannot handle, without changing line numbers.
s/(\w+)<<<([^<>]*)>>>/emulated_gpu::launch(\1, {\2})/g
s/extern __shared__ __align__\(16\) (\S+) (\w+)\[\];/auto* const \2 = static_cast<\1*>(emulated_gpu::place.dynamic_shared_memory);/
