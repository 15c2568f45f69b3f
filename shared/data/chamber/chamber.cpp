#include "mdctrig/chamber/chamber.hpp"

#include <cmath>
#include <numbers>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig {
namespace {

constexpr double turn = 2 * std::numbers::pi;

/// What is wrong with a layer on its own, if anything.
std::string_view fault_of(const Layer& layer) {
  if (layer.wires < window_columns || layer.wires > max_wires) return "must have 8 to 1024 wires";
  if (!(layer.radius_mm > 0) || layer.radius_mm >= 1e6)
    return "needs a radius_mm above 0 and under a kilometre";
  if (!(std::abs(layer.phi0_rad) <= 2 * turn)) return "needs a phi0_rad within two turns, in radians";
  if (!(std::abs(layer.stereo_rad) < 1)) return "needs a stereo_rad between -1 and 1, in radians";
  if (!(layer.z_min_mm < layer.z_max_mm) || !std::isfinite(layer.z_max_mm - layer.z_min_mm))
    return "needs a z_min_mm below its z_max_mm";
  return {};
}

std::vector<Superlayer> group(std::span<const Layer> layers) {
  if (layers.empty() || layers.size() > max_layers)
    throw Error("a chamber has 1 to {} layers, not {}", max_layers, layers.size());
  std::vector<Superlayer> superlayers;
  for (int index = 0; index < std::ssize(layers); ++index) {
    const Layer& layer = layers[index];
    if (const auto fault = fault_of(layer); !fault.empty()) throw Error("layer {} {}", index, fault);
    if (layer.superlayer == std::ssize(superlayers))
      superlayers.push_back({.first_layer = index});
    else if (superlayers.empty() || layer.superlayer != std::ssize(superlayers) - 1)
      throw Error("layer {} is in superlayer {}, but superlayers count from 0 outward, without gaps", index,
                  layer.superlayer);
    Superlayer& superlayer = superlayers.back();
    superlayer.columns = std::max(superlayer.columns, layer.wires);
    if (++superlayer.rows > max_rows)
      throw Error("superlayer {} has more than {} layers", layer.superlayer, max_rows);
    if (superlayers.size() > max_superlayers)
      throw Error("a chamber has at most {} superlayers", max_superlayers);
  }
  return superlayers;
}

}  // namespace

Chamber::Chamber(std::string_view name, std::vector<Layer> layers)
    : name_(printable(name)),
      layers_(std::move(layers)),
      superlayers_(group(layers_)),
      columns_(layers_.size() * max_wires),
      numbers_(layers_.size() * max_wires, -1) {
  std::vector<std::uint16_t> wire_counts;
  std::vector<std::uint16_t> grid;
  for (int index = 0; index < std::ssize(layers_); ++index) {
    const Layer& layer = layers_[index];
    const Superlayer& superlayer = superlayers_[layer.superlayer];
    const int columns = superlayer.columns;
    // A wire's column is floor(offset + columns × number / wires). Rounding the offset once, to a multiple of
    // 1 / wires, lets us compute that in integers, where rounding cannot put two wires into one cell.
    const double offset =
        columns * (layer.phi0_rad - layers_[superlayer.first_layer].phi0_rad) / turn + 0.3001;
    const int start = static_cast<int>(std::floor(offset * layer.wires)) + 5 * columns * layer.wires;
    wire_counts.push_back(layer.wires);
    for (int number = 0; number < layer.wires; ++number) {
      const int column = (start + columns * number) / layer.wires % columns;
      columns_[make_wire(index, number)] = column;
      numbers_[make_wire(index, column)] = number;
      grid.push_back(make_window(layer.superlayer, column));
    }
  }
  grid.append_range(wire_counts);
  id_ = hash(std::as_bytes(std::span(wire_counts)));
  grid_hash_ = hash(std::as_bytes(std::span(grid)));
}

int Chamber::wire_count() const {
  int count = 0;
  for (const Layer& layer : layers_) count += layer.wires;
  return count;
}

int Chamber::window_count() const {
  int count = 0;
  for (const Superlayer& superlayer : superlayers_) count += superlayer.columns;
  return count;
}

std::string Chamber::describe() const {
  return fmt::format("{} ({} layers, {} wires)", name_, layers_.size(), wire_count());
}

std::optional<Wire> Chamber::wire_at(Cell cell) const {
  const Superlayer& superlayer = superlayers_[cell.superlayer];
  if (cell.row < 0 || cell.row >= superlayer.rows) return std::nullopt;
  const int layer = superlayer.first_layer + cell.row;
  const int column = (cell.column % superlayer.columns + superlayer.columns) % superlayer.columns;
  const int number = numbers_[make_wire(layer, column)];
  return number < 0 ? std::nullopt : std::optional(make_wire(layer, number));
}

double Chamber::azimuth(Wire wire) const {
  const Layer& layer = layers_[layer_of(wire)];
  return layer.phi0_rad + turn * number_of(wire) / layer.wires;
}

}  // namespace mdctrig
