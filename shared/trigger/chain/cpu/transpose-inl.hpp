// Transposes windows in two ways: between columns and rows, and between one window in each 64-bit word and
// one window in each byte lane.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_TRANSPOSE_INL
#undef MDCTRIG_CPU_TRANSPOSE_INL
#else
#define MDCTRIG_CPU_TRANSPOSE_INL
#endif

#include "mdctrig/chain/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// Eight vectors that hold eight bytes of each of `vector_bytes` windows.
using Octet = std::array<V8, 8>;

/// The index at which a window must be stored, so that `load_rows` brings it to `lane`.
constexpr std::size_t riffled(std::size_t lane) {
  const std::size_t within = lane % vector_bytes;
  return lane - within + within % 16 / 2 * (vector_bytes / 8) + within / 16 * 2 + within % 2;
}

/// Interleaves eight vectors. Four rounds turn eight bytes per window into a vector per byte, and three
/// rounds turn them back.
template <int Rounds>
HWY_INLINE void riffle(Octet& v) {
#pragma GCC unroll 4
  for (int round = 0; round < Rounds; ++round) {
    const Octet before = v;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      v[2 * i] = InterleaveLower(d8, before[i], before[i + 4]);
      v[2 * i + 1] = InterleaveUpper(d8, before[i], before[i + 4]);
    }
  }
}

template <int Step>
HWY_INLINE void swap_bits(Octet& v, std::uint8_t low_bits) {
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    if ((i & Step) != 0) continue;
    const V8 down = BitCast(d8, hn::ShiftRight<Step>(BitCast(d16, v[i])));
#if MDCTRIG_HAVE_AVX512  // AVX-512 selects bits in one instruction.
    v[i] =
        IfVecThenElse(Set(d8, low_bits), v[i], BitCast(d8, hn::ShiftLeft<Step>(BitCast(d16, v[i + Step]))));
    v[i + Step] = IfVecThenElse(Set(d8, low_bits), down, v[i + Step]);
#else
    const V8 change = And(Xor(down, v[i + Step]), Set(d8, low_bits));
    v[i + Step] = Xor(v[i + Step], change);
    v[i] = Xor(v[i], BitCast(d8, hn::ShiftLeft<Step>(BitCast(d16, change))));
#endif
  }
}

/// Turns a byte for each column into a byte for each row, or back.
HWY_INLINE void transpose_bits(Octet& v) {
  swap_bits<4>(v, 0x0f);
  swap_bits<2>(v, 0x33);
  swap_bits<1>(v, 0x55);
}

/// As `transpose_bits`, for the window in each 64-bit lane.
HWY_INLINE V8 transpose_lanes(V8 windows) {
#if MDCTRIG_HAVE_VBMI2
  // GFNI treats a window as a matrix over GF(2), and multiplying that by 1 << j collects bit j of each byte.
  // The instruction takes the matrix's rows in reverse, so we reverse the bytes first.
  static constexpr NibbleTable reversed{7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8};
  V8 transposed;
  asm("vgf2p8affineqb $0, %2, %1, %0"
      : "=v"(transposed.raw)
      : "v"(Set(d64, 0x8040201008040201).raw),
        "v"(TableLookupBytes(windows, LoadDup128(d8, reversed.data())).raw));
  return transposed;
#else
  auto cells = BitCast(d64, windows);
  for_each_constant<0, 3>([&](auto step) HWY_ATTR {
    // Swaps the corners of each square of 2, then 4, then 8 cells a side.
    constexpr std::array<Mask, 3> corners{0x00aa00aa00aa00aa, 0x0000cccc0000cccc, 0x00000000f0f0f0f0};
    constexpr int distance = 7 << step();
    const auto change = And(Xor(cells, hn::ShiftRight<distance>(cells)), Set(d64, corners[step]));
    cells = Xor(Xor(cells, change), hn::ShiftLeft<distance>(change));
  });
  return BitCast(d8, cells);
#endif
}

/// With GFNI, each window is transposed in its own lane. Without it, it is faster to riffle first and then
/// transpose across the eight vectors.
inline constexpr bool transposes_by_lane = MDCTRIG_HAVE_VBMI2;

/// Loads windows that are in `riffled` order with a byte for each column, and returns a vector for each row.
HWY_INLINE Octet load_rows(const std::uint64_t* columns) {
  Octet v;
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    v[i] = BitCast(d8, Load(d64, columns + i * Lanes(d64)));
    if constexpr (transposes_by_lane) v[i] = transpose_lanes(v[i]);
  }
  riffle<4>(v);
  if constexpr (!transposes_by_lane) transpose_bits(v);
  return v;
}

/// The inverse of `load_rows`. Unless `masks` is null, it also gets the windows, with a byte for each row.
HWY_INLINE void store_rows(const Octet& rows, std::uint64_t* columns, Mask* masks) {
  const auto store = [](const Octet& windows, std::uint64_t* to) HWY_ATTR {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) Store(BitCast(d64, windows[i]), d64, to + i * Lanes(d64));
  };
  Octet v = rows;
  if (transposes_by_lane || masks != nullptr) riffle<3>(v);
  if (masks != nullptr) store(v, masks);
  if constexpr (transposes_by_lane) {
#pragma GCC unroll 8
    for (V8& windows : v) windows = transpose_lanes(windows);
  } else {
    v = rows;
    transpose_bits(v);
    riffle<3>(v);
  }
  store(v, columns);
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
