#pragma once

#include <bit>
#include <boost/core/noinit_adaptor.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace mdctrig {

static_assert(std::endian::native == std::endian::little, "frames and blobs are read in place");

/// A vector whose `resize` leaves new elements unwritten, so that reusing one costs nothing.
template <class T>
using Buffer = std::vector<T, boost::noinit_adaptor<std::allocator<T>>>;

using Bytes = Buffer<std::byte>;
using ByteView = std::span<const std::byte>;

void append(Bytes& to, ByteView bytes);

/// XXH3, 64 bits, unseeded: every checksum and identity in the project.
std::uint64_t hash(ByteView bytes);

}  // namespace mdctrig
