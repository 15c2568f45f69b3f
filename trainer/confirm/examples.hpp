// What the network sees of the training events, worked out once.
#pragma once

#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/library/library.hpp"
#include "mdctrig/network/network.hpp"
#include "mdctrig/training/sample.hpp"

namespace mdctrig::train::confirm {

/// A hit that the gate kept.
struct ExampleHit {
  std::uint16_t column;
  std::uint8_t layer;
  std::uint8_t row;
  std::uint8_t superlayer;
  Label label;
  std::array<std::uint8_t, network::seen_columns> patterns;
  std::uint8_t tdc_bin;
  std::uint8_t adc_bin;
};

struct Example {
  std::vector<ExampleHit> hits;
  float background_weight = 1;
};

/// A network whose weights are all 0. It reads `columns`, whose bins and ranges are taken from the events.
Network blank_network(const Chamber& chamber, const Events& events, std::uint16_t columns);

/// Runs the conditions and the templates of `gate` on the events. `network` gives the bins.
std::vector<Example> make_examples(const Events& events, const Library& gate, const Conditions& conditions,
                                   const Network& network);

}  // namespace mdctrig::train::confirm
