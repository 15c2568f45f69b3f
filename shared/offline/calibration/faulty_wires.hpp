#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {

/// A wire is noisy above `noisy_factor` times the hit count of its layer's median live wire, and dead below
/// `dead_factor` times that count.
inline constexpr double noisy_factor = 3;
inline constexpr double dead_factor = 0.2;

struct FaultyWires {
  std::vector<Wire> noisy;
  std::vector<Wire> dead;
  /// The wires that the sample shows to be neither noisy nor dead.
  std::vector<Wire> healthy;
  /// The layers with too few hits for a dead wire to stand out.
  std::vector<int> starved_layers;
  /// The factor by which the sample must grow to test the starved layers. Layers without any hit are ignored.
  double shortfall = 0;
};

/// Finds noisy and dead wires. `hits` gives, for each wire, the number of events in which the wire was hit. A
/// faulty wire must pass the factor above, lie `significance` standard deviations from any rate that a
/// healthy wire may have, and stand out from the sound wires beside it.
FaultyWires find_faulty_wires(const Chamber& chamber, std::span<const std::uint64_t> hits,
                              double significance);

}  // namespace mdctrig
