// Vector operations that Highway 1.0 lacks, or has in a form that is slow on some processor.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_VECTORS_INL
#undef MDCTRIG_CPU_VECTORS_INL
#else
#define MDCTRIG_CPU_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstring>
#include <utility>

#include "mdctrig/chain/cpu/workspace.hpp"
#include "mdctrig/io/bit_numbers.hpp"

// Highway gives newer x86 targets lower numbers. All targets from AVX3_DL on have VBMI2, VNNI and GFNI.
#undef MDCTRIG_HAVE_AVX512
#define MDCTRIG_HAVE_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)
#undef MDCTRIG_HAVE_VBMI2
#define MDCTRIG_HAVE_VBMI2 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL)

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<std::uint8_t> d8;
inline constexpr hn::ScalableTag<std::uint16_t> d16;
inline constexpr hn::ScalableTag<std::uint32_t> d32;
inline constexpr hn::ScalableTag<std::uint64_t> d64;
using V8 = hn::Vec<decltype(d8)>;
using V16 = hn::Vec<decltype(d16)>;
using V32 = hn::Vec<decltype(d32)>;
inline constexpr std::size_t vector_bytes = hn::MaxLanes(d8);
inline constexpr std::size_t vector_words = vector_bytes / 2;

HWY_INLINE std::uint64_t load_u64(const void* from) {
  std::uint64_t value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

HWY_INLINE void store_u64(std::uint64_t value, void* to) { std::memcpy(to, &value, sizeof value); }

/// Prefetches `Lines` cache lines, 2 kB ahead. Events are read and written in bursts too short for the
/// hardware prefetcher.
template <int Lines>
HWY_INLINE void fetch_ahead(const void* now) {
#pragma GCC unroll 4
  for (int line = 0; line < Lines; ++line)
    __builtin_prefetch(static_cast<const char*>(now) + 2048 + 64 * line);
}

template <class D>
HWY_INLINE std::uint64_t mask_bits(D d, hn::Mask<D> mask) {
  std::uint64_t bits = 0;
  StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

/// A bit for each byte, set if the byte is not zero.
HWY_INLINE std::uint64_t nonzero_bytes(V8 bytes) { return mask_bits(d8, Ne(bytes, Zero(d8))); }

/// As `nonzero_bytes` for 64 bytes, which `bytes_from(lane)` supplies a vector at a time.
template <class BytesFrom>
HWY_INLINE std::uint64_t bits_of_64(BytesFrom bytes_from) {
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t lane = 0; lane < 64; lane += vector_bytes) bits |= nonzero_bytes(bytes_from(lane)) << lane;
  return bits;
}

HWY_INLINE std::uint64_t nonzero_bytes(const std::uint8_t* bytes) {
  return bits_of_64([&](std::size_t lane) HWY_ATTR { return LoadU(d8, bytes + lane); });
}

/// PDEP: scatters the low bits of `bits` to the set bits of `places`.
HWY_INLINE std::uint64_t deposit_bits(std::uint64_t bits, std::uint64_t places) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return _pdep_u64(bits, places);
#else
  std::uint64_t laid = 0;
  for (; places != 0; places &= places - 1, bits >>= 1) laid |= places & -places & -(bits & 1);
  return laid;
#endif
}

/// A vector whose block k of 16 bytes is loaded from `address(k)`.
template <class D, class Address>
HWY_INLINE hn::Vec<D> load_blocks(D d, Address address, std::size_t first = 0) {
  constexpr std::size_t blocks = hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) / 16;
  if constexpr (blocks == 1) {
    return Load(d, address(first));
  } else {
    const hn::Half<D> half;
    return Combine(d, load_blocks(half, address, first + blocks / 2), load_blocks(half, address, first));
  }
}

/// Calls `body` with each number from `First` up to `End`, as a compile-time constant for an immediate
/// operand.
template <int First, int End, class Body>
HWY_INLINE void for_each_constant(Body body) {
  if constexpr (First < End) {
    body(std::integral_constant<int, First>());
    for_each_constant<First + 1, End>(body);
  }
}

HWY_INLINE V8 look_up(const NibbleTable& table, V8 nibbles) {
  return TableLookupBytes(LoadDup128(d8, table.data()), nibbles);
}

HWY_INLINE V8 low_bytes(V16 first, V16 second) {
  return ConcatEven(d8, BitCast(d8, second), BitCast(d8, first));
}

/// The low bytes of four vectors of 32-bit lanes, of which `values_from(lane)` gives one at a time.
template <class ValuesFrom>
HWY_INLINE V8 narrow_to_bytes(ValuesFrom values_from) {
  const auto half = [&](std::size_t lane) HWY_ATTR {
    return ConcatEven(d16, BitCast(d16, values_from(lane + vector_bytes / 4)),
                      BitCast(d16, values_from(lane)));
  };
  return low_bytes(half(0), half(vector_words));
}

/// Stores a 16-bit value for each lane, from its two bytes.
HWY_INLINE void store_words(V8 low, V8 high, std::uint16_t* to) {
  StoreInterleaved2(low, high, d8, reinterpret_cast<std::uint8_t*>(to));
}

/// For a table of several banks of 16 bytes: each index's offset within `bank`. Indices outside that bank get
/// their top bit set, which makes a shuffle return 0.
HWY_INLINE V8 within_bank(V8 indices, int bank) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4  // x86 shuffles ignore bits 4 to 6 of an index.
  return SaturatedAdd(Xor(indices, Set(d8, 16 * bank)), Set(d8, 0x70));
#else
  const hn::RebindToSigned<decltype(d8)> d;
  const auto places = BitCast(d, Xor(indices, Set(d8, 16 * bank)));
  return BitCast(d8, Or(places, VecFromMask(d, Gt(places, Set(d, 15)))));
#endif
}

HWY_INLINE V8 look_up_or_zero(const std::uint8_t* bank, V8 places) {
  return TableLookupBytesOr0(LoadDup128(d8, bank), places);
}

/// A vector of indices below 64, prepared once for look-ups in several tables. The tables' entries from
/// `Banks` × 16 on must be 0.
template <int Banks>
class Indices {
 public:
#if MDCTRIG_HAVE_VBMI2
  explicit Indices(V8 indices) : indices_(indices) {}
  V8 look_up(const LayerTable::Plane& plane) const {
    return {_mm512_permutexvar_epi8(indices_.raw, Load(d8, plane.data()).raw)};
  }

 private:
  V8 indices_;
#else
  explicit Indices(V8 indices) {
#pragma GCC unroll 4
    for (int bank = 0; bank < Banks; ++bank) places_[bank] = within_bank(indices, bank);
  }
  V8 look_up(const LayerTable::Plane& plane) const {
    V8 found = look_up_or_zero(plane.data(), places_[0]);
#pragma GCC unroll 4
    for (int bank = 1; bank < Banks; ++bank)
      found = Or(found, look_up_or_zero(&plane[16 * bank], places_[bank]));
    return found;
  }

 private:
  std::array<V8, Banks> places_;
#endif
};

/// Moves the lanes whose bit is set to the front. Bits beyond the number of lanes must be 0.
HWY_INLINE V32 compress_lanes(V32 values, std::uint64_t bits) {
#if MDCTRIG_HAVE_AVX512
  // The merging form, since the zeroing form has a false dependency on its target register on AMD's
  // processors.
  return {_mm512_mask_compress_epi32(values.raw, bits, values.raw)};
#else
  // Highway 1.0's Compress would copy its table of indices to the stack at every call.
  const hn::Rebind<std::uint8_t, decltype(d32)> bytes;
  const V32 lanes = PromoteTo(d32, LoadU(bytes, set_bit_numbers[bits].data()));
  return TableLookupLanes(values, IndicesFromVec(d32, lanes));
#endif
}

/// Of 8 values, stores the ones whose bit is set, and returns the new end. May overwrite all 8 places.
HWY_INLINE std::uint16_t* compress_eight(const std::uint16_t* values, std::uint8_t bits, std::uint16_t* to) {
  const hn::Full128<std::uint8_t> d;
  const auto all = LoadU(d, reinterpret_cast<const std::uint8_t*>(values));
  StoreU(TableLookupBytes(all, LoadU(d, compress_shuffles[bits].data())), d,
         reinterpret_cast<std::uint8_t*>(to));
  return to + std::popcount(std::uint32_t{bits});
}

/// Of 64 values, stores the ones whose bit is set, and returns the new end. May overwrite all 64 places.
HWY_INLINE std::uint16_t* compress(const std::uint16_t* values, std::uint64_t bits, std::uint16_t* to) {
#if MDCTRIG_HAVE_VBMI2
  // In a register, then stored: compressing straight to memory is very slow on Zen 4.
#pragma GCC unroll 2
  for (int half = 0; half < 64; half += 32, bits >>= 32) {
    const V16 next = LoadU(d16, values + half);
    StoreU(V16{_mm512_mask_compress_epi16(next.raw, bits, next.raw)}, d16, to);
    to += std::popcount(static_cast<std::uint32_t>(bits));
  }
#elif MDCTRIG_HAVE_AVX512
  const hn::Half<decltype(d16)> half;
#pragma GCC unroll 4
  for (int quarter = 0; quarter < 64; quarter += 16, bits >>= 16) {
    const V32 next = compress_lanes(PromoteTo(d32, LoadU(half, values + quarter)), bits & 0xffff);
    StoreU(hn::Vec<decltype(half)>{_mm512_cvtepi32_epi16(next.raw)}, half, to);
    to += std::popcount(bits & 0xffff);
  }
#else
#pragma GCC unroll 8
  for (int eighth = 0; eighth < 64; eighth += 8) to = compress_eight(values + eighth, bits >> eighth, to);
#endif
  return to;
}

/// Appends `first` + i for each set bit i of the workspace's `block_bits`, and is tuned for sparse bits. May
/// write up to 64 values past the returned end.
HWY_INLINE std::uint16_t* list_set_bits(Workspace& work, std::size_t first, std::uint16_t* to) {
#if MDCTRIG_HAVE_VBMI2
  const hn::Half<decltype(d8)> half;
  V16 base = Set(d16, first);
  for (std::size_t byte = 0; byte < work.block_bits.size(); byte += 8, base = Add(base, Set(d16, 64))) {
    const std::uint64_t bits = load_u64(&work.block_bits[byte]);
    const V8 offsets{_mm512_mask_compress_epi8(Iota(d8, 0).raw, bits, Iota(d8, 0).raw)};
    StoreU(Add(PromoteTo(d16, LowerHalf(half, offsets)), base), d16, to);
    if (HWY_UNLIKELY(std::popcount(bits) > 32))
      StoreU(Add(PromoteTo(d16, UpperHalf(half, offsets)), base), d16, to + 32);
    to += std::popcount(bits);
  }
#else
  std::array<std::uint16_t, block_positions / 8 + 64> nonzero;
  std::uint16_t* end = nonzero.data();
  for (std::size_t byte = 0; byte < work.block_bits.size(); byte += 64)
    end = compress(&counting[byte], nonzero_bytes(&work.block_bits[byte]), end);
  for (const std::size_t byte : std::span(nonzero.data(), end))
    to = compress_eight(&counting[first + 8 * byte], work.block_bits[byte], to);
#endif
  return to;
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
