// The confirm stage. shared/network/reference.cpp defines the sums.
#pragma once

#include "mdctrig/chain/cuda/event.hpp"
#include "mdctrig/chain/cuda/quads.hpp"

namespace mdctrig::cuda {

/// An event's sectors in shared memory, by superlayer and then sector.
struct Sectors {
  static constexpr int context_quads = network::width / 4;
  static_assert(network::sectors == word_bits && network::pooled_features == 4);

  MDCTRIG_HOST_DEVICE static int words(const Tables& tables) {
    return tables.network.rings.size() * (1 + network::sectors * (1 + context_quads + network::width));
  }
  MDCTRIG_HOST_DEVICE Sectors(const Tables& tables, std::uint32_t* shared)
      : superlayers(tables.network.rings.size()),
        occupied{shared},
        pooled(shared + superlayers),
        context(pooled + count()),
        sums(context + count() * context_quads) {}

  MDCTRIG_HOST_DEVICE int count() const { return superlayers * network::sectors; }
  /// Neighbouring sectors' sums are in different banks.
  MDCTRIG_HOST_DEVICE std::uint32_t& sum(unsigned sector, int channel) const {
    return sums[channel * count() + sector];
  }

  int superlayers;
  Planes occupied;
  Quad* pooled;
  Quad* context;
  std::uint32_t* sums;  ///< First of the hits' pooled features, and later the evidence.
};

/// A hit that the templates kept, with all that its features are summed from.
struct GatedHit {
  MDCTRIG_HOST_DEVICE GatedHit(const Tables& tables, const Event& event, unsigned hit) {
    const NetworkTables<Viewed>& network = tables.network;
    const Wire wire = event.hits.wires[hit];
    const Place place = tables.places[wire];
    const unsigned row = network.rows[layer_of(wire)];
    const unsigned position = place.bit - row * tables.row_bits();
    const Window home = tables.windows[position];
    sector = superlayer_of(home) * network::sectors +
             network.rings[superlayer_of(home)].sector_of(column_of(home));

    const unsigned wrap = column_of(home) < network::column_reach ? place.to_copy : 0;
    const Mask window = window_at(tables, event.grid, position + wrap - network::column_reach);
    layer = &network.layers[layer_of(wire)];
    for (int i = 0; i < network::seen_columns; ++i)
      columns[i] =
          &network.columns[((row * network::seen_columns + i) << tables.rows) + column_pattern(window, i)];
    if (!network.tdc.empty()) tdc = bin_features(network.tdc[0], event.hits.tdc[hit]);
    if (!network.adc.empty()) adc = bin_features(network.adc[0], event.hits.adc[hit]);
  }

  /// Features 4 × `quad` and the next three.
  MDCTRIG_HOST_DEVICE Quad features(int quad) const {
    Quad sum = quad_at(*layer, quad);
    for (const network::Features* column : columns) sum = saturated_add(sum, quad_at(*column, quad));
    if (tdc != nullptr) sum = saturated_add(sum, quad_at(*tdc, quad));
    if (adc != nullptr) sum = saturated_add(sum, quad_at(*adc, quad));
    return positive_part(sum);
  }

  /// The cells of one column of a window, a bit a row.
  MDCTRIG_HOST_DEVICE static unsigned column_pattern(Mask window, int column) {
    constexpr Mask gather_low_bits = 0x0102040810204080;  // Moves bit 0 of byte i to bit 56 + i.
    return (window >> column & first_column) * gather_low_bits >> 56;
  }

  MDCTRIG_HOST_DEVICE static const network::Features* bin_features(const network::Measurement& measurement,
                                                                   std::int32_t value) {
    int bin = 0;
    for (int step = network::value_bins / 2; step > 0; step /= 2)
      bin += measurement.edges[bin + step - 1] <= value ? step : 0;
    return &measurement.bins[bin];
  }

  unsigned sector;
  const network::Features* layer;
  const network::Features* columns[network::seen_columns];
  const network::Features* tdc = nullptr;
  const network::Features* adc = nullptr;
};

MDCTRIG_HOST_DEVICE unsigned clamped_to_activation(int value) {
  return value < 0 ? 0 : value < network::max_activation ? value : network::max_activation;
}

using Sums = std::array<int, network::width>;

template <class Layer>
MDCTRIG_HOST_DEVICE Sums sums_around(const Layer& layer, int superlayers, int sector, const Quad* map) {
  constexpr int quads = Layer::channels / 4;
  Sums sums = layer.biases;
  for (int row = 0; row < network::seen_superlayers; ++row) {
    const int superlayer = sector / network::sectors + row - 1;
    if (superlayer < 0 || superlayer >= superlayers) continue;
    for (int i = 0; i < (2 * Layer::reach + 1) * quads; ++i) {
      const unsigned along = (sector + network::sectors - Layer::reach + i / quads) % network::sectors;
      const Quad input = map[(superlayer * network::sectors + along) * quads + i % quads];
      for (int output = 0; output < network::width; ++output)
        sums[output] = add_products(sums[output], input,
                                    quad_at(layer.weights[output], row * (2 * Layer::reach + 1) * quads + i));
    }
  }
  return sums;
}

/// From the sums of the hits' pooled features to each occupied sector's evidence.
template <class Team>
MDCTRIG_HOST_DEVICE void weigh_sectors(Team& team, const NetworkTables<Viewed>& network,
                                       const Sectors& sectors) {
  team.for_each(sectors.count(), [&](unsigned sector) {
    sectors.pooled[sector] = make_quad([&](int i) { return clamped_to_activation(sectors.sum(sector, i)); });
  });
  const std::span<const std::uint32_t> occupied(sectors.occupied.words, sectors.superlayers);
  team.for_each_set_bit(occupied, [&](unsigned sector, unsigned /*rank*/) {
    const Sums sums = sums_around(network.rings[sector / network::sectors].context, sectors.superlayers,
                                  sector, sectors.pooled);
    for (int quad = 0; quad < Sectors::context_quads; ++quad)
      sectors.context[sector * Sectors::context_quads + quad] = make_quad(
          [&](int i) { return clamped_to_activation(sums[4 * quad + i] >> network::weight_shift); });
  });
  team.for_each_set_bit(occupied, [&](unsigned sector, unsigned /*rank*/) {
    const Sums sums = sums_around(network.rings[sector / network::sectors].evidence, sectors.superlayers,
                                  sector, sectors.context);
    for (int unit = 0; unit < network::width; ++unit) sectors.sum(sector, unit) = sums[unit];
  });
}

MDCTRIG_HOST_DEVICE int score(const ScoreLayers& layers, const Sectors& sectors, const GatedHit& hit) {
  constexpr int quads = network::own_features / 4;
  Quad own[quads];
  for (int quad = 0; quad < quads; ++quad) own[quad] = hit.features(1 + quad);
  int total = 0;
  for (int unit = 0; unit < network::width; ++unit) {
    int sum = static_cast<int>(sectors.sum(hit.sector, unit));
    for (int quad = 0; quad < quads; ++quad)
      sum = add_products(sum, own[quad], quad_at(layers.hidden_weights[unit], quad));
    total +=
        layers.score_weights[unit] * static_cast<int>(clamped_to_activation(sum >> network::weight_shift));
  }
  return total;
}

/// Keeps only the hits that score at least the threshold. `sectors` start empty.
template <class Team>
MDCTRIG_HOST_DEVICE void confirm(Team& team, const Tables& tables, const Event& event,
                                 const Sectors& sectors) {
  const unsigned hits = event.hits.wires.size();
  team.for_each(hits, [&](unsigned hit) {
    if (!event.keeps(hit)) return;
    const GatedHit gated(tables, event, hit);
    const Quad pooled = gated.features(0);
    sectors.occupied.add(gated.sector, 1);
    for (int i = 0; i < network::pooled_features; ++i)
      atomic_add(sectors.sum(gated.sector, i), pooled >> 8 * i & 0xff);
  });
  weigh_sectors(team, tables.network, sectors);
  const ScoreLayers& layers = tables.network.score;
  team.pack_bits(
      hits,
      [&](unsigned hit) {
        return event.keeps(hit) && score(layers, sectors, GatedHit(tables, event, hit)) >= layers.threshold;
      },
      event.keep);
}

}  // namespace mdctrig::cuda
