#include "mdctrig/simulation/detector.hpp"

#include <algorithm>
#include <numbers>

#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

double cell_width(const Layer& layer) { return 2 * std::numbers::pi * layer.radius_mm / layer.wires; }

/// The distance to the nearer neighbouring layer.
double cell_height(std::span<const Layer> layers, std::size_t i) {
  if (layers.size() == 1) return std::min(cell_width(layers[0]), layers[0].radius_mm);
  const double below = layers[i].radius_mm - (i == 0 ? 0 : layers[i - 1].radius_mm);
  if (below <= 0)
    throw Error("cannot simulate layer {}: its radius is not above that of the layer before", i);
  return i + 1 == layers.size() ? below : std::min(below, layers[i + 1].radius_mm - layers[i].radius_mm);
}

}  // namespace

Detector::Detector(const Chamber& chamber, double field, const Materials& materials)
    : chamber_(chamber), field_(field), materials_(materials) {
  const auto layers = chamber.layers();
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    const double half_height = cell_height(layers, i) / 2;
    double inner = layer.radius_mm - half_height;
    // Neighbouring cells touch, unless there is room for half a cell between them.
    if (const double reached = i == 0 ? 0 : shells_.back().outer_radius;
        i == 0 || inner - reached > half_height) {
      shells_.push_back({reached, inner, layer.z_min_mm, layer.z_max_mm});
    } else {
      inner = shells_.back().outer_radius = (reached + inner) / 2;
    }
    layer_shells_.push_back(shells_.size());
    shells_.push_back({inner, layer.radius_mm + half_height, layer.z_min_mm, layer.z_max_mm,
                       static_cast<int>(i), layer.wires, layer.radius_mm, cell_width(layer),
                       layer.wires / (2 * std::numbers::pi), layer.phi0_rad,
                       std::tan(layer.stereo_rad) / layer.radius_mm});
  }
}

}  // namespace mdctrig
