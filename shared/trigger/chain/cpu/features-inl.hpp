// The confirm stage's first layer: each gated hit's features, and their sums by sector.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_FEATURES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_FEATURES_INL
#undef MDCTRIG_CPU_FEATURES_INL
#else
#define MDCTRIG_CPU_FEATURES_INL
#endif

#include "mdctrig/chain/cpu/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// Hits are scored this many at a time: four vectors, with a hit in each block of 16 bytes. Hit 4k + j of
/// a group lies in block k of vector j, so that `sum_blocks` leaves their scores in order.
inline constexpr std::size_t vector_hits = vector_bytes / sizeof(network::Features);
inline constexpr std::size_t group_hits = 4 * vector_hits;

/// Indexes a table by an offset in bytes. The loops over hits precompute such offsets, to save a
/// multiplication.
template <class T>
HWY_INLINE T* at_offset(T* table, std::size_t bytes) {
  return reinterpret_cast<T*>(
      reinterpret_cast<std::conditional_t<std::is_const_v<T>, const char, char>*>(table) + bytes);
}

/// Copies the values whose bit is set, and returns how many it copied.
HWY_INLINE std::size_t select(const std::uint16_t* values, std::size_t count, const std::uint64_t* bits,
                              std::uint16_t* to) {
  std::uint16_t* end = to;
  for (std::size_t i = 0; i < count; i += 64) end = compress(values + i, bits[i / 64], end);
  return end - to;
}

/// For each value, the offset in bytes of its bin's features.
HWY_INLINE void find_bins(const MeasurementTables& tables, const std::int32_t* values, std::size_t count,
                          std::uint16_t* offsets) {
  const auto bins_of = [&](std::size_t first) HWY_ATTR {
    const VI32 value = LoadU(di32, values + first);
    VI32 bin = Zero(di32);
#pragma GCC unroll 4
    for (std::size_t step = 0; step < tables.edges.size(); ++step) {
      const std::int32_t* const edges = tables.edges[step].data();
      const VI32 edge = step == 0 ? Set(di32, edges[0])
                        : 1U << step <= Lanes(di32)
                            ? TableLookupLanes(Load(di32, edges), IndicesFromVec(di32, bin))
                            : GatherIndex(di32, edges, bin);
      bin = Add(Add(Add(bin, bin), Set(di32, 1)), VecFromMask(di32, Lt(value, edge)));
    }
    return BitCast(d16, bin);
  };
  static_assert(sizeof(network::Features) == 1 << 4);
  for (std::size_t i = 0; i < count; i += vector_words) {
    fetch_ahead<(vector_words + 15) / 16>(values + i);
    Store(hn::ShiftLeft<4>(ConcatEven(d16, bins_of(i + Lanes(di32)), bins_of(i))), d16, offsets + i);
  }
}

/// Lists the hits that the templates kept.
HWY_NOINLINE void gather_gated(const NetworkTables& network, const Event& event, GatedHits& gated) {
  const std::size_t hits = event.hits.wires.size();
  const auto gather = [&](const std::uint16_t* values, Aligned<std::uint16_t>& to) HWY_ATTR {
    gated.count = select(values, hits, event.keep, to.data());
    std::fill_n(&to[gated.count], group_hits, 0);
  };
  const auto gather_bins = [&](const auto& measurement, const std::int32_t* values,
                               Aligned<std::uint16_t>& to) HWY_ATTR {
    if (!measurement) return;
    find_bins(*measurement, values, hits, to.data());
    gather(to.data(), to);
  };
  gather(event.positions, gated.positions);
  // Padding hits go to the spare slot.
  std::fill_n(&gated.positions[gated.count], group_hits, network.slots.size() - 1);
  gather(event.hits.wires.data(), gated.layer_offsets);
  static_assert(max_wires == 1 << 10 && sizeof(NetworkTables::LayerFeatures) == 1 << 5);
  std::uint16_t* const layers = gated.layer_offsets.data();
  for (std::size_t i = 0, count = gated.count; i < count; i += vector_words)
    Store(hn::ShiftLeft<5>(hn::ShiftRight<10>(Load(d16, layers + i))), d16, layers + i);
  gather_bins(network.tdc, event.hits.tdc, gated.tdc_offsets);
  gather_bins(network.adc, event.hits.adc, gated.adc_offsets);
}

/// Turns each position's column of hits into the offset in bytes of that pattern's features. Also fills the
/// `column_reach` positions before each superlayer's start, which wrap around.
HWY_NOINLINE void find_patterns(const GridLayout& layout, const std::uint8_t* grid, std::uint16_t* offsets) {
  const hn::Half<decltype(d8)> half;
#pragma GCC unroll 4
  for (std::size_t i = 0, size = layout.size(); i < size; i += vector_words)
    Store(Mul(PromoteTo(d16, Load(half, grid + i)), Set(d16, sizeof(NetworkTables::PatternFeatures))), d16,
          offsets + i);
  for (const auto [start, columns] : layout.superlayers)
    std::memcpy(offsets + start - network::column_reach, offsets + start + columns - network::column_reach,
                network::column_reach * sizeof *offsets);
}

template <bool Tdc, bool Adc>
HWY_NOINLINE void add_features(const NetworkTables& network, const std::uint16_t* pattern_offsets,
                               GatedHits& gated, SectorMaps& maps) {
  const hn::Full128<std::int8_t> d;
  const hn::Full64<std::int8_t> tally;
  static_assert(network::pooled_features == 4 && network::seen_columns == 5);
  const auto* const layers = network.layers.data();
  const std::uint16_t* const slot_at = network.slots.data();

  const std::uint16_t* const positions = gated.positions.data();
  const std::uint16_t* const layer_offsets = gated.layer_offsets.data();
  const std::uint16_t* const tdc_offsets = gated.tdc_offsets.data();
  const std::uint16_t* const adc_offsets = gated.adc_offsets.data();
  std::uint16_t* const slots = gated.slots.data();
  network::Features* const features = gated.features.data();
  for (std::size_t first = 0, count = gated.count; first < count; first += group_hits) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < group_hits; ++i) {
      const std::size_t position = positions[first + i];
      const NetworkTables::LayerFeatures& layer = *at_offset(layers, layer_offsets[first + i]);
      const std::uint16_t* const around = pattern_offsets + position - network::column_reach;
      auto sum = Load(d, layer.features.data());
      const auto add = [&](const network::Features& term)
                           HWY_ATTR { sum = SaturatedAdd(sum, Load(d, term.data())); };
#pragma GCC unroll 8
      for (std::size_t column = 0; column < network::seen_columns; ++column)
        add(at_offset(layer.patterns, around[column])->by_offset[column]);
      if constexpr (Tdc) add(*at_offset(network.tdc->bins.data(), tdc_offsets[first + i]));
      if constexpr (Adc) add(*at_offset(network.adc->bins.data(), adc_offsets[first + i]));
      sum = Max(sum, Zero(d));
      Store(sum, d, features[first + i % 4 * vector_hits + i / 4].data());

      const std::size_t slot = slot_at[position];
      auto* const sector = reinterpret_cast<std::int8_t*>(&maps.tallies[slot]);
      Store(SaturatedAdd(load_four(sector), LowerHalf(sum)), tally, sector);
      slots[first + i] = slot;
    }
  }
}

HWY_INLINE void find_features(const Tables& tables, Workspace& work, const Event& event) {
  const NetworkTables& network = *tables.network;
  gather_gated(network, event, work.gated);
  find_patterns(tables.layout, event.grid, work.pattern_offsets());
  constexpr std::array variants{add_features<false, false>, add_features<true, false>,
                                add_features<false, true>, add_features<true, true>};
  variants[(network.tdc ? 1 : 0) + (network.adc ? 2 : 0)](network, work.pattern_offsets(), work.gated,
                                                          work.sectors);
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
