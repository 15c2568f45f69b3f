#include "mdctrig/network/network.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "mdctrig/io/error.hpp"

namespace mdctrig::network {
namespace {

Azimuth azimuth_of(double turns) { return static_cast<Azimuth>(std::lround(std::ldexp(turns, 16))); }

template <class Range>
bool within(const Range& values, int limit) {
  return std::ranges::all_of(values, [&](int value) { return value >= -limit && value <= limit; });
}

template <class Rows>
bool weights_fit(const Rows& weights) {
  return std::ranges::all_of(weights, [](const auto& row) { return within(row, max_weight); });
}

template <class Layer>
bool layer_fits(const Layer& layer) {
  return weights_fit(layer.weights) && within(layer.biases, max_bias);
}

bool in_order(const std::optional<Measurement>& measurement) {
  return !measurement ||
         (measurement->low <= measurement->high && std::ranges::is_sorted(measurement->edges));
}

}  // namespace

Features saturated_sum(Features sum, const Features& term) {
  for (int i = 0; i < features; ++i) sum[i] = std::clamp(sum[i] + term[i], INT8_MIN, INT8_MAX);
  return sum;
}

int Measurement::bin_of(std::int32_t value) const {
  return static_cast<int>(std::ranges::upper_bound(edges, value) - edges.begin());
}

Network::Network(const Chamber& chamber)
    : rows(std::ranges::max(chamber.superlayers(), {}, &Superlayer::rows).rows),
      columns((rows * seen_columns) << rows),
      layers(chamber.layers().size()) {
  for (const Superlayer& superlayer : chamber.superlayers()) {
    const double first_wire = chamber.layers()[superlayer.first_layer].phi0_rad / (2 * std::numbers::pi);
    // A column's azimuth is that of its middle. The step is rounded, so a column far from the origin can fall
    // in a neighbouring sector.
    superlayers.push_back({.origin = azimuth_of(first_wire + 0.5 / superlayer.columns),
                           .step = azimuth_of(1.0 / superlayer.columns)});
  }
}

void Network::validate(const Chamber& chamber) const {
  const Network blank(chamber);
  if (rows != blank.rows || columns.size() != blank.columns.size() || layers.size() != blank.layers.size() ||
      superlayers.size() != blank.superlayers.size())
    throw Error("the network is not for {}: their layers or superlayers differ", chamber.describe());
  const auto part_fits = [](const SuperlayerPart& part) {
    return layer_fits(part.context) && layer_fits(part.evidence);
  };
  if (!std::ranges::all_of(superlayers, part_fits) || !weights_fit(hidden_weights) ||
      !within(score_weights, max_weight))
    throw Error("the network has a weight beyond ±{} or a bias beyond ±{}", max_weight, max_bias);
  if (!in_order(tdc) || !in_order(adc)) throw Error("the network's bins of tdc or adc are out of order");
  if (threshold < -max_score || threshold > max_score)
    throw Error("the network's threshold {} is beyond ±{}, which no score is", threshold, max_score);
}

std::string Network::describe() const {
  const char* inputs = "wires";
  if (tdc) inputs = "wires and tdc";
  if (adc) inputs = tdc ? "wires, tdc and adc" : "wires and adc";
  return fmt::format("a network on {}, with threshold {}", inputs, threshold);
}

}  // namespace mdctrig::network
