// Compacts a column of any width by its keep bits.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_COMPACT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_COMPACT_INL
#undef MDCTRIG_CPU_COMPACT_INL
#else
#define MDCTRIG_CPU_COMPACT_INL
#endif

#include "mdctrig/chain/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// As `compress` for 16-bit values. Whole vectors are stored, since masked and compressing stores are very
/// slow on AMD's processors.
HWY_INLINE std::uint32_t* compress(const std::uint32_t* values, std::uint64_t bits, std::uint32_t* to) {
#pragma GCC unroll 16
  for (std::size_t i = 0; i < 64; i += Lanes(d32)) {
    const std::uint64_t some = bits >> i & low_bits(Lanes(d32));
    StoreU(compress_lanes(LoadU(d32, values + i), some), d32, to);
    to += std::popcount(some);
  }
  return to;
}

/// A scalar `compress` for the other widths, which no measured column has.
template <class T>
HWY_INLINE T* compress(const T* values, std::uint64_t bits, T* to) {
  for (int i = 0; i < 64; ++i) {
    std::memcpy(to, values + i, sizeof(T));
    to += bits >> i & 1;
  }
  return to;
}

template <class T>
HWY_NOINLINE void compact_as(ByteView column, const std::uint64_t* keep, std::span<std::byte> kept) {
  const auto* const values = reinterpret_cast<const T*>(column.data());
  const std::size_t count = column.size() / sizeof(T);
  auto* to = reinterpret_cast<T*>(kept.data());
  T* const end = reinterpret_cast<T*>(std::to_address(kept.end()));
  // `compress` may write up to 64 values. While the output has room for 64, the input has at least 64 left
  // too, and the surplus stays inside the output.
  std::size_t i = 0;
  for (; end - to >= 64; i += 64) {
    fetch_ahead<sizeof(T)>(values + i);
    fetch_ahead<(sizeof(T) + 1) / 2>(to);
    to = compress(values + i, keep[i / 64], to);
  }
  for (; i < count; i += 64)
    for (std::uint64_t bits = keep[i / 64]; bits != 0; bits &= bits - 1)
      std::memcpy(to++, values + i + std::countr_zero(bits), sizeof(T));
  assert(to == end);
}

HWY_NOINLINE void compact(ByteView column, std::size_t width, const std::uint64_t* keep,
                          std::span<std::byte> kept) {
  assert(std::has_single_bit(width) && width <= 8);
  constexpr std::array by_width{compact_as<std::uint8_t>, compact_as<std::uint16_t>,
                                compact_as<std::uint32_t>, compact_as<std::uint64_t>};
  by_width[std::countr_zero(width)](column, keep, kept);
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
