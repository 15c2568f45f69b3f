// The yardstick for the match kernel: the same steps, but a thread for each window that tries every template.
#include "mdctrig/match/cuda/block.cuh"
#include "plain_kernel.hpp"

namespace mdctrig::cuda {
namespace {

struct PlainSearch {
  template <class Record>
  __device__ void operator()(Block& block, const Tables& tables, EventPlanes planes, Record record) const {
    block.for_each(tables.windows.size(), [&](unsigned position) {
      if ((tables.starts[position / 64] >> position % 64 & 1) == 0) return;
      const Mask window = window_at(tables, planes.hits, position);
      const int superlayer = superlayer_of(tables.windows[position]);
      Verdict verdict;
      for (int index = tables.templates.size(); index-- > 0;) {
        const Template& one = tables.templates[index];
        if ((window & one.trigger) == one.trigger && one.applies_to(superlayer))
          verdict = {index, verdict.recovery | one.recovery};
      }
      record(position, window, verdict);
    });
  }
};

__global__ void __launch_bounds__(Block::threads)
    plain_kernel(const __grid_constant__ Tables tables, DeviceArrays arrays) {
  extern __shared__ std::uint32_t shared[];
  Block block;
  match_event<PlainSearch>(block, tables, arrays, shared, blockIdx.x);
}

}  // namespace

void launch_plain_match(const Tables& tables, DeviceArrays arrays, unsigned events, cudaStream_t stream) {
  plain_kernel<<<events, Block::threads, EventPlanes::bytes(tables), stream>>>(tables, arrays);
  check(cudaGetLastError(), "launch the plain kernel");
}

}  // namespace mdctrig::cuda
