// The network's forward and backward pass over one event. It computes in floats what the chain computes in
// integers, and gives the same scores. It is written by hand, not in LibTorch, because it is sparse: under
// half of the sectors have a hit.
#pragma once

#include <memory>

#include "trainer/confirm/examples.hpp"
#include "trainer/confirm/model.hpp"
#include "trainer/refine/objective.hpp"

namespace mdctrig::train::confirm {

class Pass {
 public:
  /// `blank` says which columns the network reads, and where the sectors are.
  explicit Pass(const Network& blank);
  ~Pass();

  /// Takes new values, and starts the gradient at 0.
  void start(const Values& values);
  /// Returns the scores of the event's hits, with the event turned about the axis by `turn`.
  std::span<const float> forward(const Example& event, network::Azimuth turn);
  /// Returns the last event's cross-entropy, with its hits weighed, and adds its gradient to `gradient`.
  double backward(const Weights& weights);
  const Values& gradient() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::train::confirm
