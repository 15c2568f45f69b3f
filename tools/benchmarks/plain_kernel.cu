// The yardstick for the match kernel: the same steps, but a thread for each window that tries every template.
#include "mdctrig/match/cuda/block.cuh"
#include "plain_kernel.hpp"

namespace mdctrig::cuda {
namespace {

struct PlainSearch {
  std::span<const Template> templates;

  template <class Record>
  __device__ void operator()(Block& block, const Tables& tables, EventPlanes planes, Record record) const {
    block.for_each(tables.windows.size(), [&](unsigned position) {
      if ((tables.starts[position / 64] >> position % 64 & 1) == 0) return;
      const Mask window = window_at(tables, planes.hits, position);
      const int superlayer = superlayer_of(tables.windows[position]);
      Verdict verdict;
      for (int index = templates.size(); index-- > 0;) {
        const Template& one = templates[index];
        if ((window & one.trigger) == one.trigger && one.applies_to(superlayer))
          verdict = {index, verdict.recovery | one.recovery};
      }
      record(position, window, verdict);
    });
  }
};

__global__ void __launch_bounds__(Block::threads)
    plain_kernel(const __grid_constant__ Tables tables, DeviceArrays arrays, PlainSearch search) {
  extern __shared__ __align__(16) std::uint32_t shared[];
  Block block;
  match_event(block, tables, arrays, shared, blockIdx.x, search);
}

}  // namespace

void launch_plain_match(std::span<const Template> templates, const Tables& tables, DeviceArrays arrays,
                        unsigned events, cudaStream_t stream) {
  plain_kernel<<<events, Block::threads, EventPlanes::bytes(tables), stream>>>(tables, arrays, {templates});
  check(cudaGetLastError(), "launch the plain kernel");
}

}  // namespace mdctrig::cuda
