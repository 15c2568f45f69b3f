#include "mdctrig/simulation/noise.hpp"

#include "mdctrig/simulation/background.hpp"

namespace mdctrig {
namespace {

/// An induced pulse is small, so it crosses the discriminator's threshold a little after its source does.
constexpr double cross_talk_charge = 0.1;
constexpr double cross_talk_delay = 5;
/// The mean charge of a noisy wire's pulse, in mm of a track's path.
constexpr double noisy_ionisation = 2;

}  // namespace

std::vector<Pulse> Noise::pulses(std::span<const Pulse> real, const Chamber& chamber, Random& random) const {
  std::vector<Pulse> made;
  for (const Pulse& source : real) {
    const int layer = layer_of(source.hit.wire);
    const int wires = chamber.layers()[layer].wires;
    for (const int side : {-1, 1}) {
      if (!random.chance(cross_talk)) continue;
      const Wire neighbour = make_wire(layer, (number_of(source.hit.wire) + side + wires) % wires);
      made.push_back({{neighbour}, source.time + cross_talk_delay, source.ionisation * cross_talk_charge});
    }
  }
  for (const Wire wire : noisy_wires) {
    if (random.chance(noisy_rate))
      made.push_back({{wire}, random.uniform(background_start, background_end), noisy_ionisation});
  }
  return made;
}

}  // namespace mdctrig
