// Seeded chambers, libraries and events for tests and benchmarks.
#pragma once

#include <algorithm>
#include <random>

#include "mdctrig/library/library.hpp"

namespace mdctrig::testing {

using Event = std::vector<Wire>;

class RandomCases {
 public:
  explicit RandomCases(std::uint64_t seed) : engine_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }

  /// A random chamber, whose layers are aligned, or rotated against each other, or also of different sizes.
  Chamber chamber() {
    const int style = between(0, 2);
    const int most_rows = between(1, max_rows);
    const int most_wires = between(0, 3) == 0 ? max_wires : 100;
    std::vector<Layer> layers;
    for (int superlayer = 0, count = between(1, max_superlayers); superlayer < count; ++superlayer) {
      const int columns = between(window_columns, most_wires);
      for (int rows = between(1, most_rows); rows > 0 && layers.size() < max_layers; --rows)
        layers.push_back({superlayer, style == 2 ? between(window_columns, columns) : columns,
                          100.0 + layers.size(), style == 0 ? 0 : between(-600, 600) / 100.0, 0, -1, 1});
    }
    return {"random", layers};
  }

  /// Some triggers are too tall for the chamber, and some lie outside their own recovery.
  Library library(const Chamber& chamber, int size, int most_cells = 7) {
    const int rows = std::ranges::max(chamber.superlayers(), {}, &Superlayer::rows).rows;
    std::vector<Template> templates(size);
    for (Template& one : templates) {
      const int height = between(0, 9) == 0 ? max_rows : rows;
      for (int cells = between(std::max(1, most_cells - 3), most_cells); cells > 0; --cells)
        one.trigger |= cell_bit(between(0, height - 1), between(0, window_columns - 1));
      one.recovery = engine_();
      one.recovery &= engine_();
      if (between(0, 3) == 0) one.superlayers = engine_();
    }
    return {chamber, templates};
  }

  /// A random event, with its hits in any order and some wires hit twice.
  Event event(const Chamber& chamber, int percent_lit) {
    Event wires;
    for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer)
      for (int number = 0; number < chamber.layers()[layer].wires; ++number)
        if (between(0, 99) < percent_lit)
          wires.insert(wires.end(), between(0, 9) == 0 ? 2 : 1, make_wire(layer, number));
    std::ranges::shuffle(wires, engine_);
    return wires;
  }

 private:
  std::mt19937_64 engine_;
};

/// A chamber at the limits of layers, wires and superlayers, whose first superlayer also has the most rows.
inline Chamber largest_chamber() {
  std::vector<Layer> layers(max_layers);
  for (int layer = 0; layer < max_layers; ++layer)
    layers[layer] = {layer < 8 ? 0 : 1 + (layer - 8) * 31 / 56, max_wires, 100.0 + layer, 0, 0, -1, 1};
  return {"largest", layers};
}

}  // namespace mdctrig::testing
