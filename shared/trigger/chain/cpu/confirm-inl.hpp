// The confirm stage: scores each hit that the templates kept. shared/trigger/network/reference.cpp defines
// the sums. Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_CONFIRM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_CONFIRM_INL
#undef MDCTRIG_CPU_CONFIRM_INL
#else
#define MDCTRIG_CPU_CONFIRM_INL
#endif

#include "mdctrig/chain/cpu/features-inl.hpp"
#include "mdctrig/chain/cpu/grid-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// Computes a dense layer's sums for each `occupied` sector of a superlayer. Calls `use(slot, first output,
/// sums)` with up to eight outputs at a time.
template <class Layer, int Run, class Map, class Use>
HWY_INLINE void sum_in_runs(const SectorWeights& layer, int superlayer, std::uint32_t occupied,
                            const Map& map, Use use) {
  constexpr std::size_t vectors = sizeof layer.biases / vector_bytes;
  // Outputs in one vector. Each output has two partial sums.
  constexpr std::size_t outputs = vector_bytes / 8;
  const auto weights = [&](int step, std::size_t v) HWY_ATTR {
    return Load(d8, reinterpret_cast<const std::uint8_t*>(layer.weights[step][v * outputs]));
  };
  std::array<V8, SectorWeights::steps> held;  // The first vector of each step stays in a register.
#pragma GCC unroll 16
  for (int step = 0; step < SectorWeights::steps; ++step) held[step] = weights(step, 0);

  for (; occupied != 0; occupied &= occupied - 1) {
    const std::size_t slot = first_slot(superlayer) + std::countr_zero(occupied);
    const std::int8_t* const corner = map[slot - row_slots - Layer::reach].data();
    const auto inputs = [&](int step) HWY_ATTR {
      const int row = step / SectorWeights::steps_in_row;
      return BitCast(d8, Set(d64, load_u64(corner + row * row_slots * Layer::channels +
                                           step % SectorWeights::steps_in_row * 8)));
    };
    std::array<VI32, vectors> halves;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < vectors; ++v) halves[v] = Load(di32, layer.biases[v * outputs]);
    add_products<SectorWeights::steps, Run>(halves, inputs, [&](int step, std::size_t v) HWY_ATTR {
      return v == 0 ? held[step] : weights(step, v);
    });
    if constexpr (vectors == 1) {
      const auto both = Add(halves[0], BitCast(di32, hn::ShiftRight<32>(BitCast(d64, halves[0]))));
      use(slot, 0, LowerHalf(ConcatEven(di32, both, both)));
    } else {
#pragma GCC unroll 2
      for (std::size_t v = 0; v < vectors; v += 2)
        use(slot, v * outputs,
            Add(ConcatEven(di32, halves[v + 1], halves[v]), ConcatOdd(di32, halves[v + 1], halves[v])));
    }
  }
}

template <class Layer, class Map, class Use>
HWY_INLINE void sum_around(const SectorWeights& layer, int superlayer, std::uint32_t occupied, const Map& map,
                           Use use) {
  if (MDCTRIG_HAVE_VBMI2 || layer.allows_long_run)
    sum_in_runs<Layer, SectorWeights::long_run>(layer, superlayer, occupied, map, use);
  else
    sum_in_runs<Layer, short_run>(layer, superlayer, occupied, map, use);
}

template <class Map>
HWY_INLINE void wrap_sectors(int superlayers, Map& map) {
  for (int superlayer = 0; superlayer < superlayers; ++superlayer) {
    auto* const row = &map[first_slot(superlayer)];
    std::memcpy(row - sector_margin, row + network::sectors - sector_margin, sector_margin * sizeof *row);
    std::memcpy(row + network::sectors, row, sector_margin * sizeof *row);
  }
}

/// Splits the tallies into the pooled features and a bit for each occupied sector. Also resets the tallies
/// and clears the context map.
HWY_INLINE void close_tallies(int superlayers, SectorMaps& maps) {
  auto* const tallies = reinterpret_cast<std::uint32_t*>(maps.tallies.data());
  auto* const context = reinterpret_cast<std::uint32_t*>(maps.context.data());
  static_assert(sizeof maps.tallies == sizeof maps.context);
  for (int first = 0; first < first_slot(superlayers); first += 64) {
    std::uint64_t occupied = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 64; i += Lanes(d32)) {
      const std::size_t low = 2 * (first + i), high = low + Lanes(d32);
      Store(ConcatEven(d32, Load(d32, tallies + high), Load(d32, tallies + low)), d32,
            reinterpret_cast<std::uint32_t*>(&maps.pooled[first + i]));
      occupied |= mask_bits(d32, Ne(ConcatOdd(d32, Load(d32, tallies + high), Load(d32, tallies + low)),
                                    Set(d32, SectorMaps::empty_tally >> 32)))
                  << i;
      for (const std::size_t spent : {low, high}) {
        Store(BitCast(d32, Set(d64, SectorMaps::empty_tally)), d32, tallies + spent);
        Store(Zero(d32), d32, context + spent);
      }
    }
    store_u64(occupied, &maps.occupied[first / 8]);
  }
}

/// Computes each occupied sector's context from the pooled features, and then its evidence from the context.
HWY_NOINLINE void weigh_sectors(const NetworkTables& network, SectorMaps& maps) {
  const hn::CappedTag<std::int32_t, network::width> sums;
  const hn::Rebind<std::int8_t, decltype(sums)> bytes;
  const int superlayers = static_cast<int>(network.context.size());
  std::array<std::uint32_t, max_superlayers> occupied;
  static_assert(network::sectors == 32 && network::max_activation == INT8_MAX);
  close_tallies(superlayers, maps);
  for (int i = 0; i < superlayers; ++i)
    occupied[i] = load_u64(&maps.occupied[first_slot(i) / 8]) >> first_slot(i) % 8;

  wrap_sectors(superlayers, maps.pooled);
  for (int i = 0; i < superlayers; ++i)
    sum_around<network::ContextLayer>(
        network.context[i], i, occupied[i], maps.pooled,
        [&](std::size_t slot, std::size_t first, auto sum) HWY_ATTR {
          StoreU(Max(saturate_to_bytes(hn::ShiftRight<network::weight_shift>(sum)), Zero(bytes)), bytes,
                 &maps.context[slot][first]);
        });
  wrap_sectors(superlayers, maps.context);
  for (int i = 0; i < superlayers; ++i)
    sum_around<network::EvidenceLayer>(network.evidence[i], i, occupied[i], maps.context,
                                       [&](std::size_t slot, std::size_t first, auto sum)
                                           HWY_ATTR { Store(sum, sums, &maps.evidence[slot][first]); });
}

/// Scores each gated hit, and sets the hit's bit in `confirmed` if the score reaches the threshold.
template <int Run>
HWY_NOINLINE void score_hits(const NetworkTables& network, const SectorMaps& maps, GatedHits& gated) {
  constexpr int steps = network::own_features / 4;
  std::array<std::array<V8, steps>, 2> weights;
  for (int half = 0; half < 2; ++half)
    for (int step = 0; step < steps; ++step)
      weights[half][step] =
          LoadDup128(d8, reinterpret_cast<const std::uint8_t*>(network.hidden_weights[half][step]));
  const VI16 score_weights = ReorderDemote2To(di16, LoadDup128(di32, &network.score_weights[0]),
                                              LoadDup128(di32, &network.score_weights[4]));
  const VI32 too_low = Set(di32, network.threshold - 1);
  const network::Features* const features = gated.features.data();
  const std::uint16_t* const slots = gated.slots.data();
  std::int32_t* const scores = gated.scores.data();

  std::uint64_t bits = 0;
  for (std::size_t first = 0, count = gated.count; first < count; first += group_hits) {
    std::array<VI32, 4> terms;
#pragma GCC unroll 4
    for (std::size_t j = 0; j < 4; ++j) {
      const auto own = Load(d32, reinterpret_cast<const std::uint32_t*>(&features[first + j * vector_hits]));
      const std::array inputs{BitCast(d8, hn::Broadcast<1>(own)), BitCast(d8, hn::Broadcast<2>(own)),
                              BitCast(d8, hn::Broadcast<3>(own))};
      const auto evidence = [&](int half) HWY_ATTR {
        return load_blocks(di32,
                           [&](std::size_t k) { return &maps.evidence[slots[first + 4 * k + j]][4 * half]; });
      };
      std::array sums{evidence(0), evidence(1)};
      add_products<steps, Run>(
          sums, [&](int step) HWY_ATTR { return inputs[step]; },
          [&](int step, std::size_t half) HWY_ATTR { return weights[half][step]; });
      // A sum that saturates in 16 bits is past the largest activation anyway.
      const VI16 units = hn::ShiftRight<network::weight_shift>(ReorderDemote2To(di16, sums[0], sums[1]));
      const VI16 hidden = Min(Max(units, Zero(di16)), Set(di16, network::max_activation));
      terms[j] = word_products(hidden, score_weights);
    }
    const VI32 totals = sum_blocks(terms);
    Store(totals, di32, scores + first);
    bits = (first % 64 == 0 ? 0 : bits) | mask_bits(di32, Gt(totals, too_low)) << first % 64;
    gated.confirmed[first / 64] = bits;
  }
}

/// Clears the keep bits of the hits that were not confirmed, and builds `kept_grid` from the confirmed hits.
HWY_NOINLINE void keep_confirmed(const Tables& tables, GatedHits& gated, const Event& event) {
  std::uint64_t* const confirmed = gated.confirmed.data();
  confirmed[gated.count / 64] &= low_bits(gated.count % 64);
  for (std::size_t word = 0, rank = 0; word < words_for_bits(event.hits.wires.size()); ++word) {
    const std::uint64_t next = confirmed[rank / 64] >> rank % 64 | confirmed[rank / 64 + 1]
                                                                       << 1 << (63 - rank % 64);
    rank += std::popcount(event.keep[word]);
    event.keep[word] = deposit_bits(next, event.keep[word]);
  }

  std::uint16_t* const positions = gated.positions.data();
  std::uint16_t* const layer_offsets = gated.layer_offsets.data();
  select(positions, gated.count, confirmed, positions);
  const std::size_t count = select(layer_offsets, gated.count, confirmed, layer_offsets);
  std::uint8_t* const grid = event.kept_grid;
  const auto* const layers = tables.network->layers.data();
  clear_grid(tables.layout, grid);
#pragma GCC unroll 4
  for (std::size_t hit = 0; hit < count; ++hit)
    grid[positions[hit]] |= at_offset(layers, layer_offsets[hit])->row_bit;
  wrap_grid(tables.layout, grid);
}

HWY_INLINE void score_gated_hits(const Tables& tables, Workspace& work, const Event& event) {
  find_features(tables, work, event);
  weigh_sectors(*tables.network, work.sectors);
  const auto score =
      tables.network->hidden_in_one_run ? score_hits<network::own_features / 4> : score_hits<short_run>;
  score(*tables.network, work.sectors, work.gated);
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
