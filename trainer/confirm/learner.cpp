#include "trainer/confirm/learner.hpp"

#include <cassert>

namespace mdctrig::train::confirm {
namespace {

using namespace network;

constexpr int batch_events = 32;

/// Hands out one part's values in order.
class Reader {
 public:
  explicit Reader(std::span<const float> values) : rest_(values) {}

  template <class T, std::size_t Size>
  void read(std::array<T, Size>& row) {
    for (T& value : row) value = static_cast<T>(next());
  }
  void read_table(std::span<Features> table) {
    for (Features& entry : table) read(entry);
  }
  /// The network stores its weights by output, and the values come by input, so this transposes them.
  template <class ByOutput>
  void read_weights(ByOutput& weights) {
    for (std::size_t input = 0; input < weights.front().size(); ++input)
      for (auto& row : weights) row[input] = static_cast<std::int8_t>(next());
  }

 private:
  float next() {
    assert(!rest_.empty());
    return std::exchange(rest_, rest_.subspan(1)).front();
  }

  std::span<const float> rest_;
};

}  // namespace

Dimensions dimensions_of(const Network& network) {
  return {.rows = network.rows,
          .layers = std::ssize(network.layers),
          .superlayers = std::ssize(network.superlayers),
          .seen_columns = seen_columns,
          .features = features,
          .pooled_features = pooled_features,
          .bins = 2 * value_bins,
          .context_inputs = ContextLayer::inputs,
          .evidence_inputs = EvidenceLayer::inputs,
          .width = width,
          .max_entry = INT8_MAX,
          .max_weight = max_weight,
          .max_bias = max_bias,
          .weight_shift = weight_shift};
}

Network network_with(const Values& values, Network blank) {
  std::vector<Reader> parts(values.begin(), values.end());
  parts[part::columns].read_table(blank.columns);
  parts[part::layers].read_table(blank.layers);
  Measurement unused;
  parts[part::bins].read_table(blank.tdc ? blank.tdc->bins : unused.bins);
  parts[part::bins].read_table(blank.adc ? blank.adc->bins : unused.bins);
  for (SuperlayerPart& superlayer : blank.superlayers) {
    parts[part::context].read_weights(superlayer.context.weights);
    parts[part::context_biases].read(superlayer.context.biases);
    parts[part::evidence].read_weights(superlayer.evidence.weights);
    parts[part::evidence_biases].read(superlayer.evidence.biases);
  }
  parts[part::hidden].read_weights(blank.hidden_weights);
  parts[part::score].read(blank.score_weights);
  return blank;
}

Learner::Learner(const Network& blank, std::vector<Example> examples, double weight_decay, std::uint64_t seed)
    : blank_(blank),
      examples_(std::move(examples)),
      random_(seed, 2),
      model_(dimensions_of(blank), weight_decay, seed),
      pass_(blank) {}

double Learner::step(const train::Weights& weights, double learning_rate) {
  pass_.start(model_.values());
  double loss = 0;
  for (int i = 0; i < batch_events; ++i) {
    const Example& event = examples_[random_.below(examples_.size())];
    pass_.forward(event, random_.below(1 << 16));
    loss += pass_.backward(weights);
  }
  model_.step(pass_.gradient(), learning_rate);
  return loss / batch_events;
}

}  // namespace mdctrig::train::confirm
