#include "mdctrig/network/reference.hpp"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace mdctrig::network {
namespace {

/// By superlayer and column: the hit cells, a bit a row.
using Grid = std::vector<std::vector<std::uint8_t>>;
/// By superlayer and sector. Only sectors with a gated hit have values other than 0.
template <int Channels>
using SectorMap = std::vector<std::array<std::array<int, Channels>, sectors>>;
using Sums = std::array<int, width>;

struct Place {
  int superlayer;
  int sector;
};

int wrapped(int index, int size) { return (index + size) % size; }
int activation(int sum) { return std::clamp(sum >> weight_shift, 0, max_activation); }

Grid grid_of(const Chamber& chamber, std::span<const Wire> lit) {
  Grid grid;
  for (const Superlayer& superlayer : chamber.superlayers()) grid.emplace_back(superlayer.columns);
  for (const Wire wire : lit) {
    const Cell cell = chamber.cell(wire);
    grid[cell.superlayer][cell.column] |= 1 << cell.row;
  }
  return grid;
}

/// Each addition saturates, so their order is part of the definition.
Features features_of(const Network& network, const Grid& grid, const GatedHit& hit, Cell cell) {
  Features sum = network.layers[layer_of(hit.wire)];
  const auto add = [&](const Features& term) { sum = saturated_sum(sum, term); };
  const std::vector<std::uint8_t>& patterns = grid[cell.superlayer];
  for (int offset = -column_reach; offset <= column_reach; ++offset) {
    const unsigned pattern = patterns[wrapped(cell.column + offset, patterns.size())];
    add(network.columns[network.column_entry(cell.row, offset, pattern)]);
  }
  if (network.tdc) add(network.tdc->bins[network.tdc->bin_of(hit.tdc)]);
  if (network.adc) add(network.adc->bins[network.adc->bin_of(hit.adc)]);
  for (std::int8_t& feature : sum) feature = std::max<std::int8_t>(feature, 0);
  return sum;
}

/// Sectors wrap around. Inside the first superlayer and outside the last, all values are 0.
template <class Layer>
Sums sums_around(Place place, const Layer& layer, const SectorMap<Layer::channels>& map) {
  Sums sums = layer.biases;
  int input = 0;
  for (int superlayer = place.superlayer - 1; superlayer <= place.superlayer + 1; ++superlayer) {
    for (int offset = -Layer::reach; offset <= Layer::reach; ++offset) {
      for (int channel = 0; channel < Layer::channels; ++channel, ++input) {
        if (superlayer < 0 || superlayer >= std::ssize(map)) continue;
        const int value = map[superlayer][wrapped(place.sector + offset, sectors)][channel];
        for (int output = 0; output < width; ++output) sums[output] += layer.weights[output][input] * value;
      }
    }
  }
  return sums;
}

int score_of(const Network& network, const Features& hit, const Sums& evidence) {
  int score = 0;
  for (int unit = 0; unit < width; ++unit) {
    const int sum = std::inner_product(hit.begin() + pooled_features, hit.end(),
                                       network.hidden_weights[unit].begin(), evidence[unit]);
    score += network.score_weights[unit] * activation(sum);
  }
  return score;
}

}  // namespace

std::vector<std::int32_t> reference_scores(const Network& network, const Chamber& chamber,
                                           std::span<const Wire> lit, std::span<const GatedHit> gated) {
  assert(network.superlayers.size() == chamber.superlayers().size());
  const Grid grid = grid_of(chamber, lit);

  std::vector<Features> hits;
  std::vector<Place> places;
  SectorMap<pooled_features> pooled(network.superlayers.size());
  for (const GatedHit& hit : gated) {
    const Cell cell = chamber.cell(hit.wire);
    hits.push_back(features_of(network, grid, hit, cell));
    places.push_back({cell.superlayer, network.superlayers[cell.superlayer].sector_of(cell.column)});
    auto& sums = pooled[cell.superlayer][places.back().sector];
    for (int i = 0; i < pooled_features; ++i) sums[i] = std::min(sums[i] + hits.back()[i], max_activation);
  }

  SectorMap<width> context(network.superlayers.size());
  for (const Place place : places)
    std::ranges::transform(sums_around(place, network.superlayers[place.superlayer].context, pooled),
                           context[place.superlayer][place.sector].begin(), activation);

  std::vector<std::int32_t> scores;
  for (std::size_t i = 0; i < hits.size(); ++i) {
    const Sums evidence = sums_around(places[i], network.superlayers[places[i].superlayer].evidence, context);
    scores.push_back(score_of(network, hits[i], evidence));
  }
  return scores;
}

}  // namespace mdctrig::network
