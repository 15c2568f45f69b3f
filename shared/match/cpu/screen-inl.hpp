// The screen: tests a bit-sliced grid, hundreds of windows an instruction, for those that might fire.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_SCREEN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_SCREEN_INL
#undef MDCTRIG_CPU_SCREEN_INL
#else
#define MDCTRIG_CPU_SCREEN_INL
#endif

#include "mdctrig/match/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// Makes, for each cell of the window, a bit a position: whether the window that starts there has that cell
/// hit.
template <int Rows>
HWY_INLINE void slice_block(const std::uint8_t* grid, Workspace& work) {
  // One vector more than the block, for the windows that reach past its end.
  for (std::size_t position = 0; position <= block_positions; position += vector_bytes) {
    const V8 columns = Load(d8, grid + position);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row)
      StoreMaskBits(d8, TestBit(columns, Set(d8, 1 << row)), &work.row_planes[row][position / 8]);
  }
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
    for (std::size_t byte = 0; byte < block_positions / 8; byte += vector_bytes) {
      auto plane = BitCast(d64, Load(d8, &work.row_planes[row][byte]));
      const auto next = BitCast(d64, LoadU(d8, &work.row_planes[row][byte + 1]));
#pragma GCC unroll 8
      for (int column = 0; column < window_columns; ++column) {
        const auto shifted =
            column == 0 ? plane : Or(ShiftRightSame(plane, column), ShiftLeftSame(next, 8 - column));
        Store(BitCast(d8, shifted), d8, &work.cell_planes[window_columns * row + column][byte]);
      }
    }
  }
}

HWY_INLINE void test_planes(const Screen& screen, const std::uint8_t* starts, Workspace& work) {
  // As many as leave registers for two sums each.
  constexpr std::size_t vectors = 4;
  for (std::size_t byte = 0; byte < block_positions / 8; byte += vectors * vector_bytes) {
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
    for (std::size_t v = 0; v < vectors; ++v)
      Store(And(passed[v], LoadU(d8, starts + byte + v * vector_bytes)), d8,
            &work.passed[byte + v * vector_bytes]);
  }
}

/// Appends the positions of the block's windows that passed, which are few, and garbage. Returns the end.
HWY_INLINE std::uint16_t* list_passed(const Tables& tables, int block, Workspace& work, std::uint16_t* to) {
  const std::uint16_t* const counting = tables.positions.data();
#if HWY_TARGET == HWY_AVX3_DL
  const hn::Full256<std::uint16_t> d;
  for (int position = block; position < block + block_positions; position += 64) {
    const std::uint64_t bits = load_u64(&work.passed[(position - block) / 8]);
    const V8 offsets{_mm512_mask_compress_epi8(Iota(d8, 0).raw, bits, Iota(d8, 0).raw)};
    StoreU(Add(PromoteTo(d, LowerHalf(LowerHalf(offsets))), Set(d, counting[position])), d, to);
    to = HWY_LIKELY(std::popcount(bits) <= 16) ? to + std::popcount(bits)
                                               : compress(counting + position, bits, to);
  }
#else
  std::uint16_t* end = work.passed_bytes.data();
  for (std::size_t byte = 0; byte < work.passed.size(); byte += 64)
    end = compress(counting + byte, nonzero_bytes(&work.passed[byte]), end);
  for (const std::size_t byte : std::span(work.passed_bytes.data(), end))
    to = compress_eight(counting + block + 8 * byte, work.passed[byte], to);
#endif
  return to;
}

/// Adds the grid's windows that pass the screen to the candidates from `begin` on. Returns their new end.
template <int Rows>
HWY_INLINE std::size_t screen(const Tables& tables, Workspace& work, std::size_t begin) {
  const std::uint8_t* const grid = work.grid.data();
  std::uint16_t* const positions = work.positions.data();
  std::uint16_t* next = positions + begin;
  for (int block = 0; block < tables.layout.size(); block += block_positions) {
    slice_block<Rows>(grid + block, work);
    test_planes(tables.screen, reinterpret_cast<const std::uint8_t*>(&tables.layout.starts[block / 64]),
                work);
    next = list_passed(tables, block, work, next);
  }

  const std::size_t end = next - positions;
  const Window* const windows = tables.layout.windows.data();
  std::uint64_t* const columns = work.columns.data();
  Label* const labels = work.labels.data();
  constexpr std::size_t step = 16;  // Going past the end costs less than a mispredicted remainder.
  std::memset(next, 0, step * sizeof *next);
  for (std::size_t i = begin; i < end; i += step)
#pragma GCC unroll 16
    for (std::size_t j = 0; j < step; ++j) {
      const std::size_t position = positions[i + j];
      columns[i + j] = load_u64(grid + position);
      labels[i + j].window = windows[position];
    }
  return end;
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
