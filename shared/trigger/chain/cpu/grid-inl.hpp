// From hits to a grid, and from a grid back to a bit for each hit.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_GRID_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_GRID_INL
#undef MDCTRIG_CPU_GRID_INL
#else
#define MDCTRIG_CPU_GRID_INL
#endif

#include "mdctrig/chain/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// Finds each hit's position and row bit. May write up to a vector of garbage past the last hit. Returns
/// false if the chamber lacks one of the wires.
template <int ShapeBanks>
HWY_INLINE bool locate(const Placement& placement, const Event& event) {
  const std::span wires = event.hits.wires;
  std::uint16_t* const positions = event.positions;
  std::uint8_t* const row_bits = event.rows;
  const Placement::Columns kind = placement.columns;
  if (kind == Placement::Columns::listed)
    std::ranges::transform(wires, positions,
                           [columns = placement.listed_columns.data()](Wire wire) { return columns[wire]; });

  V16 excess = Zero(d16);
  for (std::size_t i = 0; i < wires.size(); i += vector_bytes) {
    fetch_ahead<(vector_bytes + 31) / 32>(wires.data() + i);
    const std::array halves{LoadU(d16, wires.data() + i), LoadU(d16, wires.data() + i + vector_words)};
    // The even bytes are the layers of the first half, and the odd ones those of the second.
    const Indices<max_layers / 16> layers(
        hn::ShiftRight<2>(OddEven(BitCast(d8, halves[1]), BitCast(d8, hn::ShiftRight<8>(halves[0])))));
    const Indices<ShapeBanks> shapes(layers.look_up(placement.shapes.low));
    const auto look_up = [&](const auto& indices, const LayerTable& table) HWY_ATTR {
      const V16 low = BitCast(d16, indices.look_up(table.low));
      const V16 high = BitCast(d16, indices.look_up(table.high));
      const V16 even = Set(d16, 0x00ff);
      return std::array{OrAnd(hn::ShiftLeft<8>(high), low, even),
                        Or(hn::ShiftRight<8>(low), AndNot(even, high))};
    };
    const V16 rows = BitCast(d16, layers.look_up(placement.row_bits.low));
    StoreU(low_bytes(rows, hn::ShiftRight<8>(rows)), d8, row_bits + i);

    const auto counts = look_up(shapes, placement.wires);
    const auto starts = look_up(shapes, placement.starts);
    const auto rotations =
        kind == Placement::Columns::rotated ? look_up(layers, placement.rotations) : starts;
#pragma GCC unroll 2
    for (std::size_t half = 0; half < 2; ++half) {
      const std::size_t at = i + half * vector_words;
      V16 column = And(halves[half], Set(d16, max_wires - 1));
      V16 over = SaturatedSub(Add(column, Set(d16, 1)), counts[half]);
      if (HWY_UNLIKELY(at + vector_words > wires.size()))
        over = IfThenElseZero(FirstN(d16, wires.size() - std::min(at, wires.size())), over);
      excess = Or(excess, over);
      if (kind == Placement::Columns::rotated) {
        column = Add(column, rotations[half]);
        column = Min(column, Sub(column, counts[half]));
      } else if (kind == Placement::Columns::listed) {
        column = LoadU(d16, positions + at);
      }
      StoreU(Add(column, starts[half]), d16, positions + at);
    }
  }
  return AllTrue(d16, Eq(excess, Zero(d16)));
}

/// Loops over hits take this many at a step, and run on into padding, since a loop over the remainder would
/// be mispredicted.
inline constexpr std::size_t hit_step = 16;

/// Calls `visit(j, position)` for the hits of one step. Loads four positions at once, because these loops are
/// limited by loads.
template <class Visit>
HWY_INLINE void for_each_in_step(const std::uint16_t* positions, Visit visit) {
#pragma GCC unroll 4
  for (std::size_t first = 0; first < hit_step; first += 4) {
    const std::uint64_t four = load_u64(positions + first);
#pragma GCC unroll 4
    for (std::size_t j = 0; j < 4; ++j) visit(first + j, four >> 16 * j & 0xffff);
  }
}

/// Appends 64 padding hits after the first `count`. They are in no row, and so change nothing.
HWY_INLINE void pad_hits(std::uint16_t* positions, std::uint8_t* rows, std::size_t count) {
  std::memset(positions + count, 0, 64 * sizeof *positions);
  std::memset(rows + count, 0, 64);
}

HWY_INLINE void clear_grid(const GridLayout& layout, std::uint8_t* grid) {
  for (std::uint8_t* block = grid; block < grid + layout.size(); block += block_positions)
#pragma GCC unroll 32
    for (std::size_t i = 0; i < block_positions; i += vector_bytes) Store(Zero(d8), d8, block + i);
}

/// Repeats each superlayer's first columns after its last.
HWY_INLINE void wrap_grid(const GridLayout& layout, std::uint8_t* grid) {
  for (const auto [start, columns] : layout.superlayers)
    store_u64(load_u64(grid + start), grid + start + columns);
}

/// Makes the grid of `count` hits, which `pad_hits` must have padded.
HWY_INLINE void fill_grid(const GridLayout& layout, const std::uint16_t* positions, const std::uint8_t* rows,
                          std::size_t count, std::uint8_t* grid) {
  clear_grid(layout, grid);
  for (std::size_t i = 0; i < count; i += hit_step)
    for_each_in_step(positions + i,
                     [&](std::size_t j, std::size_t position) HWY_ATTR { grid[position] |= rows[i + j]; });
  wrap_grid(layout, grid);
}

/// Clears every cell of `grid` that is not in `cells`.
HWY_INLINE void intersect_grid(const GridLayout& layout, const std::uint8_t* cells, std::uint8_t* grid) {
#pragma GCC unroll 4
  for (std::size_t i = 0, size = layout.size(); i < size; i += vector_bytes)
    Store(And(Load(d8, grid + i), Load(d8, cells + i)), d8, grid + i);
}

#if MDCTRIG_HAVE_AVX512
/// A gather from a grid of one block. The grid is cut into slices of 128 bytes, and each lane reads element
/// `indices` of slice `slices`. One instruction looks up all lanes in a slice, so trying every slice is
/// faster than a load for each lane.
template <class Vector>
HWY_INLINE Vector read_slices(const std::uint8_t* grid, Vector slices, Vector indices) {
  std::array<Vector, block_positions / 128> found;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < found.size(); ++i) {
    const __m512i low = Load(d8, grid + 128 * i).raw, high = Load(d8, grid + 128 * i + 64).raw;
    if constexpr (std::is_same_v<Vector, V8>)
      found[i].raw = _mm512_permutex2var_epi8(low, indices.raw, high);
    else
      found[i].raw = _mm512_permutex2var_epi16(low, indices.raw, high);
  }
#pragma GCC unroll 4
  for (std::size_t bit = found.size() / 2; bit > 0; bit /= 2)
#pragma GCC unroll 8
    for (std::size_t i = 0; i < bit; ++i)
      found[i] = IfThenElse(TestBit(slices, Set(hn::DFromV<Vector>(), bit)), found[i + bit], found[i]);
  return found[0];
}

/// `test_hits` for a grid of one block. Only VBMI can look up single bytes; without it we look up 16-bit
/// pairs.
HWY_INLINE void test_in_one_block(const std::uint16_t* positions, const std::uint8_t* rows, std::size_t count,
                                  const std::uint8_t* grid, std::uint8_t* bits) {
#if MDCTRIG_HAVE_VBMI2
  for (std::size_t i = 0; i < count; i += vector_bytes) {
    const V16 first = LoadU(d16, positions + i);
    const V16 second = LoadU(d16, positions + i + vector_words);
    const V8 slices = low_bytes(hn::ShiftRight<7>(first), hn::ShiftRight<7>(second));
    const V8 cells = And(read_slices(grid, slices, low_bytes(first, second)), LoadU(d8, rows + i));
    StoreMaskBits(d8, Ne(cells, Zero(d8)), bits + i / 8);
  }
#else
  for (std::size_t i = 0; i < round_up(count, 64); i += vector_words) {
    const V16 next = LoadU(d16, positions + i);
    const V16 row = PromoteTo(d16, LoadU(hn::Half<decltype(d8)>(), rows + i));
    const V16 in_pair = IfThenElse(TestBit(next, Set(d16, 1)), hn::ShiftLeft<8>(row), row);
    const V16 cells = And(read_slices(grid, hn::ShiftRight<7>(next), hn::ShiftRight<1>(next)), in_pair);
    StoreMaskBits(d16, Ne(cells, Zero(d16)), bits + i / 8);
  }
#endif
}
#endif

/// Writes a bit for each of the event's hits: whether its row and position are in `grid`.
HWY_INLINE void test_hits([[maybe_unused]] const GridLayout& layout, const Event& event,
                          const std::uint8_t* grid, [[maybe_unused]] std::uint8_t* scratch,
                          std::uint64_t* bits) {
  const std::uint16_t* const positions = event.positions;
  const std::uint8_t* const rows = event.rows;
  const std::size_t count = event.hits.wires.size();
#if MDCTRIG_HAVE_AVX512
  if (layout.size() == block_positions)
    return test_in_one_block(positions, rows, count, grid, reinterpret_cast<std::uint8_t*>(bits));
#endif
  for (std::size_t i = 0; i < count; i += hit_step)
    for_each_in_step(positions + i,
                     [&](std::size_t j, std::size_t position) HWY_ATTR { scratch[i + j] = grid[position]; });
  for (std::size_t i = 0; i < count; i += 64)
    bits[i / 64] = bits_of_64([&](std::size_t lane) HWY_ATTR {
      return And(Load(d8, scratch + i + lane), LoadU(d8, rows + i + lane));
    });
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
