#include "trainer/augment.hpp"

#include <bitset>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

namespace mdctrig::train {
namespace {

/// How the wires of one superlayer map onto themselves.
struct Symmetry {
  Symmetry(const Chamber& chamber, const Superlayer& superlayer) {
    const auto layers = chamber.layers().subspan(superlayer.first_layer, superlayer.rows);
    for (const Layer& layer : layers) {
      turns = std::gcd(turns, layer.wires);
      const double image = (layers[0].phi0_rad - layer.phi0_rad) * layer.wires / std::numbers::pi;
      has_mirror = has_mirror && std::abs(std::remainder(image, 1)) < 0.05;
      image_of_first_wire.push_back(static_cast<int>(std::lround(std::fmod(image, layer.wires))));
    }
  }

  int turns = 0;  ///< The number of equal rotations that map the wires onto themselves.
  /// Whether the wires are symmetric about the plane of the first layer's first wire.
  bool has_mirror = true;
  std::vector<int> image_of_first_wire;  ///< By row.
};

}  // namespace

Events augmented(const Events& events, const Chamber& chamber, int copies, Random& random) {
  std::vector<Symmetry> symmetries;
  for (const Superlayer& superlayer : chamber.superlayers()) symmetries.emplace_back(chamber, superlayer);
  std::vector<int> turn(symmetries.size());

  Events result = events;
  for (int copy = 1; copy < copies; ++copy) {
    for (std::size_t event = 0; event < events.size(); ++event) {
      for (std::size_t i = 0; i < turn.size(); ++i) turn[i] = random.below(symmetries[i].turns);
      result.add(events, event, events.draws[event]);
      for (std::size_t hit = result.hit_begin[result.size() - 1]; hit < result.wires.size(); ++hit) {
        Wire& wire = result.wires[hit];
        const Cell cell = chamber.cell(wire);
        const Symmetry& symmetry = symmetries[cell.superlayer];
        const int wires = chamber.layers()[layer_of(wire)].wires;
        int number = number_of(wire);
        if (copy % 2 == 1 && symmetry.has_mirror) number = symmetry.image_of_first_wire[cell.row] - number;
        if (result.labels[hit] == background) number += turn[cell.superlayer] * (wires / symmetry.turns);
        wire = make_wire(layer_of(wire), (number + 2 * wires) % wires);
      }
    }
  }
  return result;
}

Events mirrored(const Events& events, const Chamber& chamber) {
  // For each layer, the mirror image of its first wire in the plane of azimuth 0. The plane is rounded to a
  // symmetry of the layer's superlayer.
  std::vector<int> images;
  for (const Superlayer& superlayer : chamber.superlayers()) {
    const Symmetry symmetry(chamber, superlayer);
    if (!symmetry.has_mirror || symmetry.turns != superlayer.columns) return {.columns = events.columns};
    const double first_wire = chamber.layers()[superlayer.first_layer].phi0_rad;
    const auto turn = std::lround(-first_wire * superlayer.columns / std::numbers::pi);
    for (const int image : symmetry.image_of_first_wire) images.push_back(image + turn);
  }

  Events result = events;
  for (Wire& wire : result.wires) {
    const int wires = chamber.layers()[layer_of(wire)].wires;
    wire = make_wire(layer_of(wire), ((images[layer_of(wire)] - number_of(wire)) % wires + wires) % wires);
  }
  return result;
}

Events crowded(const Events& events, Random& random) {
  Events result{.columns = events.columns};
  for (std::size_t event = 0; event < events.size(); event += 4) {
    std::bitset<max_layers * max_wires> taken;
    const auto add_hits = [&](std::size_t from) {
      for (std::size_t hit = events.hit_begin[from]; hit < events.hit_begin[from + 1]; ++hit) {
        if (taken[events.wires[hit]] || (from != event && events.labels[hit] != background)) continue;
        taken.set(events.wires[hit]);
        result.add_hit(events, hit);
      }
    };
    add_hits(event);
    add_hits(random.below(events.size()));
    add_hits(random.below(events.size()));
    result.end_event(result.size());
  }
  return result;
}

Events thinned(const Events& events, std::size_t most) {
  Events result{.columns = events.columns};
  const std::size_t count = std::min(events.size(), most);
  for (std::size_t i = 0; i < count; ++i) result.add(events, i * events.size() / count, i);
  return result;
}

}  // namespace mdctrig::train
