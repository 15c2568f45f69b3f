// The screen: tests a bit-sliced grid, hundreds of windows an instruction, for those that might fire.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_SCREEN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_SCREEN_INL
#undef MDCTRIG_CPU_SCREEN_INL
#else
#define MDCTRIG_CPU_SCREEN_INL
#endif

#include "mdctrig/chain/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// A block is cut into eight stripes, and a plane has a bit of each in a byte. The window one column on is
/// then one byte on, which a vector can shift to in one step.
inline constexpr std::size_t stripe_positions = block_positions / 8;

/// Makes a plane for each cell of the window: whether the window that starts at a position has that cell hit.
template <int Rows>
HWY_INLINE void slice_block(const std::uint8_t* grid, Workspace& work) {
  // One vector more than a stripe, for the windows that reach past its end.
  for (std::size_t i = 0; i <= stripe_positions; i += vector_bytes) {
    Octet bytes;
#pragma GCC unroll 8
    for (int stripe = 0; stripe < 8; ++stripe) bytes[stripe] = Load(d8, grid + stripe * stripe_positions + i);
    transpose_bits(bytes);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) Store(bytes[row], d8, &work.row_planes[row][i]);
  }
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < stripe_positions; i += vector_bytes) {
      const V8 plane = Load(d8, &work.row_planes[row][i]);
      const V8 next = next_blocks(plane, Load(d8, &work.row_planes[row][i + vector_bytes]));
      Store(plane, d8, &work.cell_planes[window_columns * row][i]);
      for_each_constant<1, window_columns>([&](auto column) HWY_ATTR {
        Store(hn::CombineShiftRightBytes<column()>(d8, next, plane), d8,
              &work.cell_planes[window_columns * row + column][i]);
      });
    }
  }
}

/// Leaves a bit for each position of the block, in order: whether a window starts there and passes.
HWY_INLINE void test_planes(const Screen& screen, const std::uint8_t* starts, Workspace& work) {
  // As many as leave registers for two sums each.
  constexpr std::size_t vectors = 4;
  for (std::size_t byte = 0; byte < stripe_positions; byte += vectors * vector_bytes) {
    const auto plane = [&](int cell, std::size_t v)
                           HWY_ATTR { return Load(d8, &work.cell_planes[cell][byte + v * vector_bytes]); };
    std::array<V8, vectors> passed{Zero(d8), Zero(d8), Zero(d8), Zero(d8)};
    const CellPair* tail = screen.tails.data();
    for (const auto [head, tails_end] : screen.branches) {
      std::array<V8, vectors> any{Zero(d8), Zero(d8), Zero(d8), Zero(d8)};
      do {
#pragma GCC unroll 4
        for (std::size_t v = 0; v < vectors; ++v)
          any[v] = OrAnd(any[v], plane(tail->first, v), plane(tail->second, v));
      } while (++tail != screen.tails.data() + tails_end);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < vectors; ++v)
        passed[v] = OrAnd(passed[v], And(any[v], plane(head.first, v)), plane(head.second, v));
    }
#pragma GCC unroll 4
    for (std::size_t v = 0; v < vectors; ++v) {
      const std::size_t first = byte + v * vector_bytes;
      const V8 windows = And(passed[v], Load(d8, starts + first));
#pragma GCC unroll 8
      for (int stripe = 0; stripe < 8; ++stripe)
        StoreMaskBits(d8, TestBit(windows, Set(d8, 1 << stripe)),
                      &work.block_bits[(stripe * stripe_positions + first) / 8]);
    }
  }
}

/// Appends the places in the round's grids of the event's windows that pass the screen. Returns their end.
template <int Rows>
HWY_NOINLINE std::uint16_t* screen(const Tables& tables, Workspace& work, const Event& event,
                                   std::uint16_t* candidates) {
  for (int block = 0; block < tables.layout.size(); block += block_positions) {
    slice_block<Rows>(event.grid + block, work);
    test_planes(tables.match.screen, &tables.match.starts[block / 8], work);
    candidates = list_set_bits(work, event.grid - work.grids.data() + block, candidates);
  }
  return candidates;
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
