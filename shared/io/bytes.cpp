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
  copy_all(bytes, to.data() + size);
}

std::uint64_t hash(ByteView bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace mdctrig
