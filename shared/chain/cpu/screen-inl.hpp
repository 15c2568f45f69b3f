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

/// Makes the block's planes.
template <int Rows>
HWY_INLINE void slice_block(const PlaneScreen& screen, const std::uint8_t* grid, std::uint8_t* planes) {
  // One vector more than a stripe, for the windows that reach past its end.
  for (std::size_t i = 0; i <= stripe_positions; i += vector_bytes) {
    Octet bytes;
#pragma GCC unroll 8
    for (int stripe = 0; stripe < 8; ++stripe) bytes[stripe] = Load(d8, grid + stripe * stripe_positions + i);
    transpose_bits(bytes);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) Store(bytes[row], d8, planes + row * row_plane_bytes + i);
  }
  std::uint8_t* copy = planes + max_rows * row_plane_bytes;
  for (const std::size_t offset : screen.copied)
#pragma GCC unroll 16
    for (std::size_t i = 0; i < stripe_positions; i += vector_bytes, copy += vector_bytes)
      Store(LoadU(d8, planes + offset + i), d8, copy);
}

/// Leaves a bit for each position of the block, in order: whether a window starts there and passes.
HWY_INLINE void test_planes(const PlaneScreen& screen, const std::uint8_t* zones, Workspace& work) {
  constexpr std::size_t vectors = 4;  // As many as leave registers for two sums each.
  for (std::size_t byte = 0; byte < stripe_positions; byte += vectors * vector_bytes) {
    const std::uint8_t* const planes = &work.planes[byte];
    std::array<V8, vectors> passed{Zero(d8), Zero(d8), Zero(d8), Zero(d8)};
    const auto test = [&](const auto& branches) HWY_ATTR {
      for (const auto& branch : branches) {
#pragma GCC unroll 4
        for (std::size_t v = 0; v < vectors; ++v) {
          const auto plane = [&](std::size_t offset)
                                 HWY_ATTR { return LoadU(d8, planes + offset + v * vector_bytes); };
          V8 any = And(plane(branch.pairs[0][0]), plane(branch.pairs[0][1]));
#pragma GCC unroll 4
          for (std::size_t i = 1; i < branch.pairs.size(); ++i)
            any = OrAnd(any, plane(branch.pairs[i][0]), plane(branch.pairs[i][1]));
          const V8 zone = Load(d8, zones + byte + branch.zone + v * vector_bytes);
          passed[v] = OrAnd(passed[v], any, And(zone, plane(branch.anchor)));
        }
      }
    };
    test(screen.of_four);
    test(screen.of_two);
    test(screen.of_one);
#pragma GCC unroll 4
    for (std::size_t v = 0; v < vectors; ++v) {
      const std::size_t first = byte + v * vector_bytes;
#pragma GCC unroll 8
      for (int stripe = 0; stripe < 8; ++stripe)
        StoreMaskBits(d8, TestBit(passed[v], Set(d8, 1 << stripe)),
                      &work.block_bits[(stripe * stripe_positions + first) / 8]);
    }
  }
}

/// Appends the places in the round's grids of the event's windows that pass the screen. Returns their end.
template <int Rows>
HWY_NOINLINE std::uint16_t* screen(const Tables& tables, Workspace& work, const Event& event,
                                   std::uint16_t* candidates) {
  for (int block = 0; block < tables.layout.size(); block += block_positions) {
    slice_block<Rows>(tables.match.screen, event.grid + block, work.planes.data());
    test_planes(tables.match.screen, tables.match.screen.zones.data() + block / 8, work);
    candidates = list_set_bits(work, event.grid - work.grids.data() + block, candidates);
  }
  return candidates;
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
