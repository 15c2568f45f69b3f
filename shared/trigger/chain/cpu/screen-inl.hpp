// The screen: finds the windows in which a template might fire. On the bit-sliced grid, one instruction tests
// hundreds of windows.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_SCREEN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_SCREEN_INL
#undef MDCTRIG_CPU_SCREEN_INL
#else
#define MDCTRIG_CPU_SCREEN_INL
#endif

#include "mdctrig/chain/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

using Plane = std::array<V32, plane_phases>;

/// Swaps byte i of each lane of vector j with byte j of that lane of vector i.
HWY_INLINE Plane transpose_bytes(Plane v) {
  const auto swap = [&](auto d, int low, int high) HWY_ATTR {
    constexpr int bits = 8 * sizeof(hn::TFromD<decltype(d)>);
    const V32 up = hn::ShiftLeft<bits>(v[high]);
    const V32 down = hn::ShiftRight<bits>(v[low]);
    v[low] = BitCast(d32, OddEven(BitCast(d, up), BitCast(d, v[low])));
    v[high] = BitCast(d32, OddEven(BitCast(d, v[high]), BitCast(d, down)));
  };
  swap(d16, 0, 2);
  swap(d16, 1, 3);
  swap(d8, 0, 1);
  swap(d8, 2, 3);
  return v;
}

/// Makes the planes of the tile at `grid`.
template <int Rows>
HWY_INLINE void slice_tile(const std::uint8_t* grid, std::uint8_t* planes) {
  std::array<Plane, Rows> rows;
#pragma GCC unroll 4
  for (std::size_t quarter = 0; quarter < 4; ++quarter) {
    Octet stripes;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) stripes[i] = Load(d8, grid + (8 * quarter + i) * vector_bytes);
    transpose_bits(stripes);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) rows[row][quarter] = BitCast(d32, stripes[row]);
  }

  // Moving on by four positions means moving to the next lane, or from the last lane to the next stripe's
  // first.
  const auto next_lane = IndicesFromVec(d32, And(Iota(d32, 1), Set(d32, Lanes(d32) - 1)));
  const V32 next_stripe = IfThenZeroElse(FirstN(d32, Lanes(d32) - 1), Set(d32, 1));
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
    Plane plane = transpose_bytes(rows[row]);
#pragma GCC unroll 16
    for (std::size_t phase = 0; phase < row_phases; ++phase) {
      V32& bits = plane[phase % plane_phases];
      if (phase >= plane_phases) bits = TableLookupLanes(bits, next_lane) >> next_stripe;
      Store(BitCast(d8, bits), d8, planes + (row * row_phases + phase) * vector_bytes);
    }
  }
}

/// Returns a plane of the tile's windows that pass the screen.
HWY_INLINE Plane test_planes(const PlaneScreen& screen, const std::uint8_t* planes,
                             const std::uint32_t* zones) {
  Plane passed{Zero(d32), Zero(d32), Zero(d32), Zero(d32)};
  const auto test = [&](const auto& branches) HWY_ATTR {
    for (const auto& branch : branches) {
#pragma GCC unroll 4
      for (std::size_t phase = 0; phase < plane_phases; ++phase) {
        const auto cell = [&](std::size_t plane) HWY_ATTR {
          return BitCast(d32, Load(d8, planes + plane + phase * vector_bytes));
        };
        V32 any = And(cell(branch.pairs[0][0]), cell(branch.pairs[0][1]));
#pragma GCC unroll 4
        for (std::size_t i = 1; i < branch.pairs.size(); ++i)
          any = OrAnd(any, cell(branch.pairs[i][0]), cell(branch.pairs[i][1]));
        const V32 zone = Load(d32, zones + branch.zone + phase * Lanes(d32));
        passed[phase] = OrAnd(passed[phase], any, And(zone, cell(branch.anchor)));
      }
    }
  };
  test(screen.of_four);
  test(screen.of_two);
  test(screen.of_one);
  return passed;
}

/// Stores a plane's bits in the order of their positions.
HWY_INLINE void store_by_position(const Plane& plane, std::uint8_t* bits) {
  const Plane quarters = transpose_bytes(plane);
#pragma GCC unroll 32
  for (std::size_t stripe = 0; stripe < tile_stripes; ++stripe)
    StoreMaskBits(d8, TestBit(BitCast(d8, quarters[stripe / 8]), Set(d8, 1 << stripe % 8)),
                  bits + stripe * vector_bytes / 8);
}

/// Appends the event's windows that pass the screen to `candidates`, as places in the round's grids. Returns
/// the new end.
template <int Rows>
HWY_NOINLINE std::uint16_t* screen(const PlaneScreen& screen, Workspace& work, const Event& event,
                                   std::uint16_t* candidates) {
  if (screen.zones.empty()) return candidates;  // No template can fire.
  const std::uint32_t* zones = screen.zones.data();
  for (std::size_t first = 0; first < screen.end; first += screened_positions) {
    store_u64(0, &work.block_bits[screened_positions / 8]);
    for (std::size_t tile = 0; tile < screened_positions;
         tile += screened_stripes * vector_bytes, zones += plane_phases * Lanes(d32)) {
      slice_tile<Rows>(event.grid + first + tile, work.planes.data());
      store_by_position(test_planes(screen, work.planes.data(), zones), &work.block_bits[tile / 8]);
    }
    candidates = list_set_bits(work, event.grid - work.grids.data() + first, candidates);
  }
  return candidates;
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
