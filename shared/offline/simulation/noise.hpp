// Hits that the electronics make by themselves.
#pragma once

#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/simulation/random.hpp"
#include "mdctrig/simulation/readout.hpp"

namespace mdctrig {

struct Noise {
  double cross_talk = 0;  ///< The chance that a pulse also fires a given one of its neighbours in the layer.
  std::vector<Wire> noisy_wires;
  double noisy_rate = 0.5;  ///< The share of the events in which each of the noisy wires fires.

  bool any() const { return cross_talk > 0 || !noisy_wires.empty(); }
  /// The pulses that noise adds to an event whose other pulses are `real`. All added pulses are background.
  std::vector<Pulse> pulses(std::span<const Pulse> real, const Chamber& chamber, Random& random) const;
};

}  // namespace mdctrig
