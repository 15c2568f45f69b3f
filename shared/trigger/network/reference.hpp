// The network as plain loops. Every fast version must give exactly these scores.
#pragma once

#include <span>
#include <vector>

#include "mdctrig/network/network.hpp"

namespace mdctrig::network {

/// A hit that the templates kept. `tdc` and `adc` are read only if the network uses them.
struct GatedHit {
  Wire wire;
  std::int32_t tdc = 0;
  std::int32_t adc = 0;
};

/// The score of each of an event's `gated` hits.
///
/// `lit` is the grid that the templates saw: the wires of all hits that passed the conditions, gated or not,
/// and the dead wires that count as hit. The order of neither list matters. Two hits on one wire light one
/// cell, but each adds to its sector, and each is scored with its own `tdc` and `adc`.
std::vector<std::int32_t> reference_scores(const Network& network, const Chamber& chamber,
                                           std::span<const Wire> lit, std::span<const GatedHit> gated);

}  // namespace mdctrig::network
