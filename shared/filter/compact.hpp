#pragma once

#include <cstddef>
#include <cstdint>

namespace mdctrig {

/// Copies those of `count` four-byte values whose bit is set to `out`, in order, and writes nothing past
/// them.
void compact(const void* values, std::size_t count, const std::uint64_t* bits, void* out);

}  // namespace mdctrig
