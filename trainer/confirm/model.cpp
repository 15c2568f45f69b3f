// Most table entries, and most weights of a single superlayer, occur too seldom in a sample to be learned
// independently. So each is the sum of two parameters. One is shared with similar entries. The other is the
// entry's own; it starts at 0 and changes more slowly.
#include "model.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/optim/adamw.h>

#include <cmath>

namespace mdctrig::train::confirm {
namespace {

using torch::Tensor;
using Tensors = std::array<Tensor, part::count>;

/// A sector sums the pooled features of many hits, so those features have a smaller unit.
constexpr float pooled_unit = activation_unit / 2;

/// Rounds and clamps. The gradient ignores the rounding.
Tensor quantised(const Tensor& values, int limit) {
  const Tensor clamped = values.clamp(-limit, limit);
  return clamped.detach().round() + (clamped - clamped.detach());
}

/// Row p has the bits of p.
Tensor cells_of_patterns(std::int64_t rows) {
  const Tensor patterns = torch::arange(1 << rows).unsqueeze(1);
  return torch::bitwise_right_shift(patterns, torch::arange(rows)).bitwise_and(1).to(torch::kFloat);
}

/// For each pair of rows, a number that is the same for pairs that are arranged alike. Every second layer is
/// staggered, so the arrangement depends on the distance between the rows and on whether the first is even.
Tensor arrangements(std::int64_t rows) {
  const Tensor row = torch::arange(rows).unsqueeze(1);
  return (2 * (row.t() - row + rows - 1) + row.remainder(2)).flatten();
}

}  // namespace

class Model::State {
 public:
  State(const Dimensions& dimensions, double weight_decay, std::uint64_t seed)
      : d_(dimensions),
        generator_(at::make_generator<at::CPUGeneratorImpl>(seed)),
        adam_(parameters_,
              torch::optim::AdamWOptions().betas({0.9, 0.99}).eps(0.01).weight_decay(weight_decay)) {
    feature_units_.narrow(0, 0, d_.pooled_features) = pooled_unit;
    quantise();
  }

  void step(const Values& gradient, double learning_rate) {
    std::vector<Tensor> gradients(part::count);
    for (std::size_t i = 0; i < part::count; ++i)
      gradients[i] = torch::tensor(gradient[i]).view_as(tensors_[i]);
    adam_.zero_grad();
    torch::autograd::backward({tensors_.begin(), tensors_.end()}, gradients);
    adam_.param_groups().front().options().set_lr(learning_rate);
    adam_.step();
    quantise();
  }

  Values values;

 private:
  struct BySuperlayer {
    Tensor shared;
    Tensor own;
    Tensor sum() const { return 0.5 * shared + 0.25 * own; }
  };

  Tensor parameter(at::IntArrayRef sizes, double spread = 0, double mean = 0) {
    return parameters_.emplace_back((mean + spread * torch::randn(sizes, generator_)).requires_grad_());
  }
  BySuperlayer by_superlayer(std::int64_t inputs) {
    return {parameter({inputs, d_.width}, 2 / std::sqrt(inputs)),
            parameter({d_.superlayers, inputs, d_.width})};
  }

  /// A sum over the pattern's cells, and a correction for the pattern as a whole.
  Tensor column_entries() const {
    const Tensor shared = by_arrangement_.index_select(0, arrangements_).view_as(by_cell_);
    return torch::matmul(cells_, (shared + 0.5 * by_cell_).transpose(1, 2)) + 0.2 * by_pattern_;
  }

  void quantise() {
    const auto entries = [&](const Tensor& real) { return quantised(real * feature_units_, d_.max_entry); };
    const auto weights = [&](const Tensor& real) {
      return quantised(real * (1 << d_.weight_shift), d_.max_weight);
    };
    const auto biases = [&](const Tensor& real) {
      return quantised(real * (activation_unit * (1 << d_.weight_shift)), d_.max_bias);
    };
    tensors_[part::columns] = entries(column_entries());
    tensors_[part::layers] = entries(layers_);
    tensors_[part::bins] = entries(bins_);
    tensors_[part::context] = weights(context_.sum());
    tensors_[part::context_biases] = biases(context_biases_);
    tensors_[part::evidence] = weights(evidence_.sum());
    tensors_[part::evidence_biases] = biases(evidence_biases_);
    tensors_[part::hidden] = weights(hidden_);
    tensors_[part::score] = weights(score_);
    tensors_[part::prior] = prior_;
    for (std::size_t i = 0; i < part::count; ++i) {
      const Tensor flat = tensors_[i].contiguous();
      values[i].assign(flat.data_ptr<float>(), flat.data_ptr<float>() + flat.numel());
    }
  }

  const Dimensions d_;
  at::Generator generator_;
  const Tensor cells_ = cells_of_patterns(d_.rows);
  const Tensor arrangements_ = arrangements(d_.rows);
  Tensor feature_units_ = torch::full({d_.features}, activation_unit);

  std::vector<Tensor> parameters_;
  Tensor by_arrangement_ = parameter({2 * (2 * d_.rows - 1), d_.seen_columns, d_.features}, 0.15);
  Tensor by_cell_ = parameter({d_.rows, d_.rows, d_.seen_columns, d_.features});
  Tensor by_pattern_ = parameter({d_.rows, d_.seen_columns, 1 << d_.rows, d_.features});
  Tensor layers_ = parameter({d_.layers, d_.features}, 0.02, 0.1);
  Tensor bins_ = parameter({d_.bins, d_.features});
  BySuperlayer context_ = by_superlayer(d_.context_inputs);
  Tensor context_biases_ = parameter({d_.superlayers, d_.width}, 0, 0.1);
  BySuperlayer evidence_ = by_superlayer(d_.evidence_inputs);
  Tensor evidence_biases_ = parameter({d_.superlayers, d_.width}, 0, 0.1);
  Tensor hidden_ = parameter({d_.features - d_.pooled_features, d_.width}, 0.25);
  Tensor score_ = parameter({d_.width}, 0.35);
  Tensor prior_ = parameter({1});

  torch::optim::AdamW adam_;
  Tensors tensors_;
};

Model::Model(const Dimensions& dimensions, double weight_decay, std::uint64_t seed) {
  at::set_num_threads(1);
  state_ = std::make_unique<State>(dimensions, weight_decay, seed);
}

Model::~Model() = default;

const Values& Model::values() const { return state_->values; }

void Model::step(const Values& gradient, double learning_rate) { state_->step(gradient, learning_rate); }

}  // namespace mdctrig::train::confirm
