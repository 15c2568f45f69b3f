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
  bins,             ///< Of `tdc`, then of `adc`, used or not.
  context,          ///< By superlayer, then input.
  context_biases,   ///< By superlayer.
  evidence,         ///< By superlayer, then input.
  evidence_biases,  ///< By superlayer.
  hidden,           ///< By own feature.
  score,            ///< One row.
  prior,            ///< The log-odds of signal at a score of 0. It alone is no whole number.
  count
};
}  // namespace part

/// The network's integers, or a gradient by them.
using Values = std::array<std::vector<float>, part::count>;

/// What network.hpp and the chamber fix.
struct Dimensions {
  std::int64_t rows, layers, superlayers;
  std::int64_t seen_columns, features, pooled_features, bins, context_inputs, evidence_inputs, width;
  int max_entry, max_weight, max_bias, weight_shift;
};

/// The activation that stands for 1.
inline constexpr float activation_unit = 16;

class Model {
 public:
  Model(const Dimensions& dimensions, std::uint64_t seed);
  ~Model();

  /// Rounded, and within their limits.
  const Values& values() const;
  /// One step of AdamW. The gradient by the values passes straight through their rounding.
  void step(const Values& gradient, double learning_rate);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::train::confirm
