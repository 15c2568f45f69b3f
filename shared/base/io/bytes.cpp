#include "mdctrig/io/bytes.hpp"

#include <xxhash.h>
#ifdef MDCTRIG_XXHASH_DISPATCHES
#include <xxh_x86dispatch.h>  // Makes XXH3_64bits use the host's widest vectors.
#endif

#include <algorithm>

namespace mdctrig {

void append(Bytes& to, ByteView bytes) {
  // `insert` would copy byte by byte, because the allocator is not the standard one.
  const std::size_t size = to.size();
  to.resize(size + bytes.size());
  std::ranges::copy(bytes, to.data() + size);
}

std::uint64_t hash(ByteView bytes) {
  const std::uint64_t value = XXH3_64bits(bytes.data(), bytes.size());
#ifdef MDCTRIG_XXHASH_DISPATCHES
  // The dispatcher leaves the upper halves of the vector registers in use. Until they are cleared, each SSE
  // instruction waits for its target register, and SSE loops take three times as long.
  if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper");
#endif
  return value;
}

}  // namespace mdctrig
