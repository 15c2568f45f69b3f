#pragma once

#include <algorithm>
#include <bit>
#include <boost/align/aligned_allocator.hpp>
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

/// A Buffer that starts on a cache line.
template <class T>
using Aligned = std::vector<T, boost::noinit_adaptor<boost::alignment::aligned_allocator<T, 64>>>;

using Bytes = Buffer<std::byte>;
using ByteView = std::span<const std::byte>;

constexpr std::size_t round_up(std::size_t size, std::size_t granule) {
  return (size + granule - 1) / granule * granule;
}
/// Columns and frames start at multiples of 8 bytes, so that they can be read in place.
constexpr std::size_t padded(std::size_t bytes) { return round_up(bytes, 8); }

void append(Bytes& to, ByteView bytes);

/// Unseeded 64-bit XXH3, the hash behind every checksum and identifier in the project.
std::uint64_t hash(ByteView bytes);

}  // namespace mdctrig
