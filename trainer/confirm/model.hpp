// The network's parameters in LibTorch: how its integers follow from them, and the optimiser. model.cpp is
// C++17, and includes nothing else of the project.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace mdctrig::train::confirm {

/// The network's parts. In each, a row holds what one input adds to every output.
namespace part {
enum Index : std::size_t {
  columns,          ///< As Network::columns.
  layers,           ///< As Network::layers.
  bins,             ///< The bins of `tdc` and then of `adc`, whether or not the network reads them.
  context,          ///< By superlayer, then input.
  context_biases,   ///< By superlayer.
  evidence,         ///< By superlayer, then input.
  evidence_biases,  ///< By superlayer.
  hidden,           ///< A row for each feature that is not pooled.
  score,            ///< One row.
  prior,            ///< The log-odds of signal at a score of 0. This is the only part that is not an integer.
  count
};
}  // namespace part

/// The network's integers, or the gradient of the loss with respect to them.
using Values = std::array<std::vector<float>, part::count>;

/// The sizes and limits that network.hpp and the chamber fix.
struct Dimensions {
  std::int64_t rows, layers, superlayers;
  std::int64_t seen_columns, features, pooled_features, bins, context_inputs, evidence_inputs, width;
  int max_entry, max_weight, max_bias, weight_shift;
};

/// The activation that stands for 1.
inline constexpr float activation_unit = 16;

class Model {
 public:
  Model(const Dimensions& dimensions, double weight_decay, std::uint64_t seed);
  ~Model();

  /// The parameters, rounded and clamped to their limits.
  const Values& values() const;
  /// One step of AdamW. The gradient passes straight through the rounding of the values.
  void step(const Values& gradient, double learning_rate);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::train::confirm
