// Seeded networks for tests and benchmarks.
#pragma once

#include <algorithm>

#include "mdctrig/network/network.hpp"
#include "tests/support/random_cases.hpp"

namespace mdctrig::testing {

/// A random network with table entries up to `largest`. With a small value few sums saturate, and with 128
/// many do. The bins of `tdc` and `adc` lie between -1000 and 1000.
inline Network random_network(RandomCases& random, const Chamber& chamber, int largest, bool with_tdc = false,
                              bool with_adc = false) {
  const auto fill = [&](auto& values, int limit) {
    for (auto& value : values) value = random.between(-limit, limit);
  };
  const auto fill_table = [&](auto& table) {
    for (network::Features& entry : table)
      for (std::int8_t& value : entry) value = random.between(-largest, std::min(largest, INT8_MAX));
  };
  const int heaviest = std::min(largest, network::max_weight);
  const auto fill_layer = [&](auto& layer) {
    fill(layer.biases, 1000);
    for (auto& row : layer.weights) fill(row, heaviest);
  };
  const auto measurement = [&] {
    network::Measurement made{.low = -1000, .high = 1000};
    fill(made.edges, 1000);
    std::ranges::sort(made.edges);
    fill_table(made.bins);
    return made;
  };

  Network made(chamber);
  fill_table(made.columns);
  fill_table(made.layers);
  if (with_tdc) made.tdc = measurement();
  if (with_adc) made.adc = measurement();
  for (network::SuperlayerPart& part : made.superlayers) {
    fill_layer(part.context);
    fill_layer(part.evidence);
  }
  for (auto& row : made.hidden_weights) fill(row, heaviest);
  fill(made.score_weights, network::max_weight);
  return made;
}

}  // namespace mdctrig::testing
