// Tests that the emulated device catches the faults that it is meant to. Each kernel runs with and without
// its fault.
#include <gtest/gtest.h>

#include "mdctrig/chain/cuda/runtime.hpp"

namespace mdctrig::cuda {
namespace {

constexpr unsigned threads = 64;

/// Each thread reads what its neighbour wrote.
__global__ void pass_on(unsigned* out, bool with_barrier) {
  __shared__ unsigned values[threads];
  values[threadIdx.x] = threadIdx.x;
  __ballot_sync(~0U, true);  // This orders the warp, so the output is right even without the barrier.
  if (with_barrier) __syncthreads();
  out[threadIdx.x] = values[threadIdx.x ^ 1];
}

__global__ void count_threads(unsigned* out, bool atomically) {
  if (threadIdx.x == 0) out[0] = 0;
  __syncthreads();
  if (atomically)
    atomicAdd(&out[0], 1);
  else
    out[0] += 1;
}

__global__ void read_at(const unsigned* values, unsigned index, unsigned* out) { out[0] = values[index]; }

__global__ void read_shared_at(unsigned index, unsigned* out) {
  extern __shared__ __align__(16) unsigned shared[];
  out[0] = shared[index];
}

__global__ void meet(unsigned meeting) {
  if (threadIdx.x < meeting) __syncthreads();
}

__global__ void trap() { __trap(); }

class EmulatedGpu : public ::testing::Test {
 protected:
  EmulatedGpu() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  /// Waits for the stream, and returns the first value of the output.
  unsigned result() const {
    check(cudaGetLastError(), "launch");
    check(cudaStreamSynchronize(stream), "wait");
    return out[0];
  }

  const cudaError_t chosen = cudaSetDevice(0);
  const Stream own_stream = new_stream();
  const Memory pinned = pinned_memory(threads * sizeof(unsigned));
  const Memory device = device_memory(threads * sizeof(unsigned));
  cudaStream_t stream = own_stream.get();
  unsigned* out = static_cast<unsigned*>(pinned.get());
  unsigned* values = static_cast<unsigned*>(device.get());
};

/// ThreadSanitizer lets a program go on after a race, and then changes its exit status.
#define EXPECT_RACE(statement) \
  EXPECT_DEATH((statement, result(), std::exit(EXIT_SUCCESS)), "ThreadSanitizer: data race")

TEST_F(EmulatedGpu, CatchesAMissingBarrierEvenBehindABallot) {
  pass_on<<<1, threads, 0, stream>>>(out, true);
  EXPECT_EQ(result(), 1);
#ifdef __SANITIZE_THREAD__
  EXPECT_RACE((pass_on<<<1, threads, 0, stream>>>(out, false)));
#endif
}

TEST_F(EmulatedGpu, CatchesAPlainAddForAnAtomicOne) {
  count_threads<<<1, threads, 0, stream>>>(out, true);
  EXPECT_EQ(result(), threads);
#ifdef __SANITIZE_THREAD__
  EXPECT_RACE((count_threads<<<1, threads, 0, stream>>>(out, false)));
#endif
}

TEST_F(EmulatedGpu, CatchesAReadPastABuffer) {
  read_at<<<1, 1, 0, stream>>>(values, threads - 1, out);
  read_shared_at<<<1, 1, 16, stream>>>(3, out);
  EXPECT_EQ(result(), 0xa5a5a5a5);  // New memory holds rubbish.
  EXPECT_DEATH((read_at<<<1, 1, 0, stream>>>(values, threads, out), result()), "SEGV");
  EXPECT_DEATH((read_shared_at<<<1, 1, 16, stream>>>(4, out), result()), "SEGV");
}

TEST_F(EmulatedGpu, CatchesAMissingWait) {
  count_threads<<<1, threads, 0, stream>>>(out, true);
  EXPECT_NE(out[0], threads);
  EXPECT_DEATH(cudaStreamDestroy(stream), "nobody waited for");
  EXPECT_EQ(result(), threads);

  // A stream does not wait for an upload on the default stream.
  const unsigned seven = 7;
  check(cudaMemcpy(values, &seven, sizeof seven, cudaMemcpyHostToDevice), "upload");
  read_at<<<1, 1, 0, stream>>>(values, 0, out);
  EXPECT_NE(result(), seven);
  check(cudaStreamSynchronize(nullptr), "upload");
  read_at<<<1, 1, 0, stream>>>(values, 0, out);
  EXPECT_EQ(result(), seven);
}

TEST_F(EmulatedGpu, CatchesABarrierThatSomeThreadsMiss) {
  meet<<<1, threads, 0, stream>>>(threads);
  EXPECT_NO_THROW(result());
  EXPECT_DEATH((meet<<<1, threads, 0, stream>>>(32), result()), "not all warps");
  EXPECT_DEATH((meet<<<1, threads, 0, stream>>>(1), result()), "not all lanes");
}

TEST_F(EmulatedGpu, CatchesMemoryThatIsNotPinned) {
  unsigned pageable = 0;
  EXPECT_DEATH(cudaMemcpyAsync(values, &pageable, sizeof pageable, cudaMemcpyHostToDevice, stream),
               "not pinned");
  EXPECT_DEATH((read_at<<<1, 1, 0, stream>>>(values, 0, &pageable)), "nor pinned");
}

TEST_F(EmulatedGpu, KeepsToEachDevicesLimits) {
  const auto* const kernel = reinterpret_cast<const void*>(read_shared_at);
  read_shared_at<<<1, 1, 60'000, stream>>>(0, out);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 60'000), cudaSuccess);
  read_shared_at<<<1, 1, 60'000, stream>>>(0, out);
  EXPECT_NO_THROW(result());
  EXPECT_NE(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 70'000), cudaSuccess);
  meet<<<1, 1025, 0, stream>>>(0);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
  cudaSetDevice(1);
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaErrorInvalidResourceHandle);
  cudaGetLastError();
}

TEST_F(EmulatedGpu, AnErrorInAKernelSticks) {
  const auto sticks = [&] {
    trap<<<1, 1, 0, stream>>>();
    const cudaError_t first = cudaStreamSynchronize(stream);
    cudaGetLastError();
    return first == cudaErrorLaunchFailure && cudaMemset(values, 0, 1) == first;
  };
  EXPECT_EXIT(std::_Exit(sticks() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace mdctrig::cuda
