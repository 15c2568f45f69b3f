#include "mdctrig/chain/cpu/network_tables.hpp"

#include <algorithm>

namespace mdctrig::cpu {
namespace {

/// Whether `run` steps can be summed in 16-bit lanes without overflow, whatever the activations. `weights`
/// are indexed by step, then lane.
template <class Weights>
bool allows_run(const Weights& weights, std::size_t run) {
  constexpr std::size_t lanes = sizeof weights[0];
  for (std::size_t first = 0; first < std::size(weights); first += run)
    for (std::size_t lane = 0; lane < lanes; lane += 2) {
      std::array<int, 2> by_sign{};
      for (std::size_t step = first; step < std::min(first + run, std::size(weights)); ++step)
        for (const std::int8_t weight :
             std::span(reinterpret_cast<const std::int8_t*>(weights[step]) + lane, 2))
          by_sign[weight < 0 ? 1 : 0] += std::abs(weight) * network::max_activation;
      if (std::ranges::max(by_sign) > INT16_MAX) return false;
    }
  return true;
}

}  // namespace

template <class Layer>
SectorWeights::SectorWeights(const Layer& layer) {
  constexpr int row_inputs = Layer::inputs / network::seen_superlayers;
  static_assert(row_inputs <= 8 * steps_in_row && Layer::reach <= sector_margin);
  for (int output = 0; output < network::width; ++output) {
    biases[output][0] = layer.biases[output];
    for (int input = 0; input < Layer::inputs; ++input) {
      const int in_row = input % row_inputs;
      weights[input / row_inputs * steps_in_row + in_row / 8][output][in_row % 8] =
          layer.weights[output][input];
    }
  }
  allows_long_run = allows_run(weights, long_run);
}

MeasurementTables::MeasurementTables(const network::Measurement& measurement) : bins(measurement.bins) {
  for (int step = 0, span = network::value_bins; span > 1; ++step, span /= 2)
    for (int part = 0; part < 1 << step; ++part)
      edges[step][part] = measurement.edges[part * span + span / 2 - 1];
}

NetworkTables::NetworkTables(const Network& network, const Chamber& chamber, const GridLayout& layout)
    : tdc(network.tdc), adc(network.adc), slots(layout.size(), spare_slot), threshold(network.threshold) {
  for (int row = 0; row < network.rows; ++row)
    for (unsigned pattern = 0; pattern < 1U << network.rows; ++pattern)
      for (int offset = -network::column_reach;
           network::Features& features : patterns.emplace_back().by_offset)
        features = network.columns[network.column_entry(row, offset++, pattern)];

  for (int layer = 0; layer < std::ssize(network.layers); ++layer) {
    const int row = chamber.cell(make_wire(layer, 0)).row;
    layers.push_back({network.layers[layer], &patterns[row << network.rows], std::uint8_t(1 << row)});
  }

  for (int superlayer = 0; superlayer < std::ssize(network.superlayers); ++superlayer) {
    const network::SuperlayerPart& part = network.superlayers[superlayer];
    for (int column = 0; column < layout.superlayers[superlayer].columns; ++column)
      slots[layout.position({superlayer, 0, column})] = first_slot(superlayer) + part.sector_of(column);
    context.emplace_back(part.context);
    evidence.emplace_back(part.evidence);
  }

  for (int unit = 0; unit < network::width; ++unit) {
    score_weights[unit] = int{network.score_weights[unit]};
    for (int feature = 0; feature < network::own_features; ++feature)
      hidden_weights[unit / 4][feature / 4][unit % 4][feature % 4] = network.hidden_weights[unit][feature];
  }
  hidden_in_one_run =
      std::ranges::all_of(hidden_weights, [](const auto& half) { return allows_run(half, std::size(half)); });
}

}  // namespace mdctrig::cpu
