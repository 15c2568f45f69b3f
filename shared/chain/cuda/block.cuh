#pragma once

#include <cstdint>
#include <cub/block/block_scan.cuh>
#include <span>

namespace mdctrig::cuda {

/// A thread block as the team of event.hpp. Every thread makes every call.
class Block {
 public:
  static constexpr unsigned threads = 128;

  template <class Body>
  __device__ void for_each(unsigned count, Body body) {
    for (unsigned i = threadIdx.x; i < count; i += threads) body(i);
    __syncthreads();
  }

  template <class Term>
  __device__ unsigned sum(unsigned count, Term term) {
    unsigned own = 0;
    for (unsigned i = threadIdx.x; i < count; i += threads) own += term(i);
    return scan(own).total;
  }

  template <class Test>
  __device__ void pack_bits(unsigned count, Test test, std::uint64_t* words) {
    for_each((count + 63) / 64 * 64, [&](unsigned i) {
      const unsigned bits = __ballot_sync(whole_warp, i < count && test(i));
      if (i % 32 == 0) reinterpret_cast<std::uint32_t*>(words)[i / 32] = bits;
    });
  }

  /// Consecutive threads get consecutive ranks, however sparse the bits, so warps are full and stores
  /// coalesce.
  template <class Word, class Body>
  __device__ void for_each_set_bit(std::span<const Word> words, Body body) {
    __shared__ unsigned bits[threads];
    __shared__ unsigned ranks[threads];
    const unsigned count = words.size_bytes() / 4;
    for (unsigned base = 0, done = 0; base < count; base += threads) {
      const unsigned own = base + threadIdx.x < count
                               ? reinterpret_cast<const unsigned*>(words.data())[base + threadIdx.x]
                               : 0;
      const Scan counted = scan(__popc(own));
      bits[threadIdx.x] = own;
      ranks[threadIdx.x] = counted.before;
      __syncthreads();
      for_each(counted.total, [&](unsigned rank) {
        unsigned word = 0;
        for (unsigned step = threads / 2; step > 0; step /= 2) word += ranks[word + step] <= rank ? step : 0;
        body(32 * (base + word) + nth_set_bit(bits[word], rank - ranks[word]), done + rank);
      });
      done += counted.total;
    }
  }

 private:
  static constexpr unsigned whole_warp = ~0U;
  struct Scan {
    unsigned before;
    unsigned total;
  };

  __device__ static Scan scan(unsigned own) {
    __shared__ typename cub::BlockScan<unsigned, threads, cub::BLOCK_SCAN_WARP_SCANS>::TempStorage storage;
    Scan result;
    cub::BlockScan<unsigned, threads, cub::BLOCK_SCAN_WARP_SCANS>(storage).ExclusiveSum(own, result.before,
                                                                                        result.total);
    __syncthreads();
    return result;
  }

  __device__ static unsigned nth_set_bit(unsigned bits, unsigned n) {
    unsigned bit = 0;
    for (unsigned step = 16; step > 0; step /= 2)
      bit += __popc(bits & ((1U << (bit + step)) - 1)) <= n ? step : 0;
    return bit;
  }
};

}  // namespace mdctrig::cuda
