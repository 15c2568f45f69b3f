#pragma once

#include "mdctrig/simulation/random.hpp"
#include "trainer/confirm/pass.hpp"

namespace mdctrig::train::confirm {

Dimensions dimensions_of(const Network& network);
/// Returns `blank` with its parameters set to these values.
Network network_with(const Values& values, Network blank);

/// Gradient descent on a network, from a random start.
class Learner {
 public:
  Learner(const Network& blank, std::vector<Example> examples, double weight_decay, std::uint64_t seed);

  /// One step, on events that are drawn at random and turned at random. Returns their mean loss.
  double step(const Weights& weights, double learning_rate);
  Network network() const { return network_with(model_.values(), blank_); }

 private:
  Network blank_;
  std::vector<Example> examples_;
  Random random_;
  Model model_;
  Pass pass_;
};

}  // namespace mdctrig::train::confirm
