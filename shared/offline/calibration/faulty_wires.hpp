#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {

/// A noisy wire has more than this many times the hits of its layer's median live wire, and a dead one less.
inline constexpr double noisy_factor = 3;
inline constexpr double dead_factor = 0.2;

struct FaultyWires {
  std::vector<Wire> noisy;
  std::vector<Wire> dead;
  /// The wires that are shown to be neither.
  std::vector<Wire> healthy;
  /// The layers with too few hits for a dead wire to stand out.
  std::vector<int> starved_layers;
  /// How many times the sample they would need, but for those that have no hit at all.
  double shortfall = 0;
};

/// `hits` is by wire: the number of events in which it was hit. Besides the factors above, a wire must be
/// `significance` standard deviations from any rate that a healthy one may have, and stand out from
/// the sound wires beside it.
FaultyWires find_faulty_wires(const Chamber& chamber, std::span<const std::uint64_t> hits,
                              double significance);

}  // namespace mdctrig
