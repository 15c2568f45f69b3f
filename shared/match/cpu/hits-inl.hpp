// From hits to the grid, and from the grid back to kept hits.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_HITS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_HITS_INL
#undef MDCTRIG_CPU_HITS_INL
#else
#define MDCTRIG_CPU_HITS_INL
#endif

#include "mdctrig/match/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// Where an event's hits are in the grid.
struct Places {
  std::uint16_t* positions;
  std::uint8_t* rows;
};

/// Places the hits of an event, and garbage up to a vector after them. False if the chamber lacks a wire.
HWY_INLINE bool locate(const Tables& tables, std::span<const Wire> wires, Places places) {
  const Tables::Columns kind = tables.columns;
  if (kind == Tables::Columns::listed)
    std::ranges::transform(wires, places.positions,
                           [columns = tables.listed_columns.data()](Wire wire) { return columns[wire]; });

  V16 excess = Zero(d16);
  for (std::size_t i = 0; i < wires.size(); i += vector_bytes) {
    fetch_ahead<(vector_bytes + 31) / 32>(wires.data() + i);
    const std::array halves{LoadU(d16, wires.data() + i), LoadU(d16, wires.data() + i + vector_words)};
    // The even bytes are the layers of the first half, and the odd ones those of the second.
    const Layers layers(
        hn::ShiftRight<2>(OddEven(BitCast(d8, halves[1]), BitCast(d8, hn::ShiftRight<8>(halves[0])))));
    const auto look_up = [&](const LayerTable& table) HWY_ATTR {
      const V16 low = BitCast(d16, layers.look_up(table.low));
      const V16 high = BitCast(d16, layers.look_up(table.high));
      const V16 even = Set(d16, 0x00ff);
      return std::array{OrAnd(hn::ShiftLeft<8>(high), low, even),
                        Or(hn::ShiftRight<8>(low), AndNot(even, high))};
    };
    const V16 rows = BitCast(d16, layers.look_up(tables.row_bits.low));
    StoreU(low_bytes(rows, hn::ShiftRight<8>(rows)), d8, places.rows + i);

    const auto counts = look_up(tables.wires);
    const auto starts = look_up(tables.starts);
    const auto rotations = kind == Tables::Columns::rotated ? look_up(tables.rotations) : starts;
#pragma GCC unroll 2
    for (std::size_t half = 0; half < 2; ++half) {
      const std::size_t at = i + half * vector_words;
      V16 column = And(halves[half], Set(d16, max_wires - 1));
      V16 over = SaturatedSub(Add(column, Set(d16, 1)), counts[half]);
      if (HWY_UNLIKELY(at + vector_words > wires.size()))
        over = IfThenElseZero(FirstN(d16, wires.size() - std::min(at, wires.size())), over);
      excess = Or(excess, over);
      if (kind == Tables::Columns::rotated) {
        column = Add(column, rotations[half]);
        column = Min(column, Sub(column, counts[half]));
      } else if (kind == Tables::Columns::listed) {
        column = LoadU(d16, places.positions + at);
      }
      StoreU(Add(column, starts[half]), d16, places.positions + at);
    }
  }
  return AllTrue(d16, Eq(excess, Zero(d16)));
}

HWY_INLINE void fill_grid(const GridLayout& layout, Places places, std::size_t hits, std::uint8_t* grid) {
  std::memset(grid, 0, layout.size());
  // Padded with hits that change nothing, because a loop over the remainder would be mispredicted.
  constexpr std::size_t step = 16;
  std::memset(places.positions + hits, 0, step * sizeof *places.positions);
  std::memset(places.rows + hits, 0, step);
  for (std::size_t i = 0; i < hits; i += step)
#pragma GCC unroll 16
    for (std::size_t j = 0; j < step; ++j) grid[places.positions[i + j]] |= places.rows[i + j];
  for (const auto [start, columns] : layout.rings) store_u64(load_u64(grid + start), grid + start + columns);
}

#if HWY_TARGET == HWY_AVX3_DL
/// A bit for each of 64 hits: whether a grid of one block has its cell. One instruction looks them all up in
/// 128 bytes, and trying every such slice on every hit is quicker than a load for each.
HWY_INLINE std::uint64_t read_small_grid(const std::uint8_t* grid, Places places) {
  const V16 first = LoadU(d16, places.positions);
  const V16 second = LoadU(d16, places.positions + vector_words);
  const V8 indices = low_bytes(first, second);
  const V8 slices = low_bytes(hn::ShiftRight<7>(first), hn::ShiftRight<7>(second));
  std::array<V8, block_positions / 128> found;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < found.size(); ++i)
    found[i].raw = _mm512_permutex2var_epi8(Load(d8, grid + 128 * i).raw, indices.raw,
                                            Load(d8, grid + 128 * i + 64).raw);
#pragma GCC unroll 4
  for (std::size_t bit = found.size() / 2; bit > 0; bit /= 2)
#pragma GCC unroll 8
    for (std::size_t i = 0; i < bit; ++i)
      found[i] = IfThenElse(TestBit(slices, Set(d8, bit)), found[i + bit], found[i]);
  return nonzero_bytes(And(found[0], LoadU(d8, places.rows)));
}
#endif

/// Writes a bit for each hit, set if its cell is in the grid, and the wires of those. Returns their end.
HWY_INLINE Wire* keep_hits([[maybe_unused]] const GridLayout& layout, const std::uint8_t* grid,
                           std::span<const Wire> wires, Places places, std::uint64_t* bits, Wire* kept) {
  const auto keep = [&](auto bits_from) HWY_ATTR {
    for (std::size_t i = 0; i < wires.size(); i += 64) {
      bits[i / 64] = bits_from(i) & ~std::uint64_t{0} >> (64 - std::min<std::size_t>(64, wires.size() - i));
      fetch_ahead<1>(kept);
      kept = compress(wires.data() + i, bits[i / 64], kept);
    }
    return kept;
  };
#if HWY_TARGET == HWY_AVX3_DL
  if (layout.size() == block_positions)
    return keep([&](std::size_t i)
                    HWY_ATTR { return read_small_grid(grid, {places.positions + i, places.rows + i}); });
#endif
#pragma GCC unroll 8
  for (std::size_t i = 0; i < wires.size(); ++i) places.rows[i] &= grid[places.positions[i]];
  return keep([&](std::size_t i) HWY_ATTR { return nonzero_bytes(places.rows + i); });
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
