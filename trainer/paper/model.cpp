// Templates and windows are both rows of H × 8 cells here. As Γ and M are binary, max(Γ − M, 0) is Γ (1 − M),
// so the N × K costs are matrix products.
#include "model.hpp"

#include <ATen/Parallel.h>
#include <torch/cuda.h>
#include <torch/optim/adam.h>

#include <stdexcept>

// LibTorch does not pass its thread count on to OpenBLAS. This function is null if LibTorch uses another
// BLAS.
extern "C" [[gnu::weak]] void openblas_set_num_threads(int threads);

namespace mdctrig::train {
namespace {

using torch::Tensor;
constexpr std::int64_t columns = 8;

Tensor as_images(const Tensor& cells) { return cells.view({cells.size(0), 1, -1, columns}); }
/// Over each cell's 3 × 3 neighbourhood, with zeros beyond the window.
Tensor local_max(const Tensor& cells) { return torch::max_pool2d(as_images(cells), 3, 1, 1).flatten(1); }
Tensor local_mean(const Tensor& cells) { return torch::avg_pool2d(as_images(cells), 3, 1, 1).flatten(1); }

struct Templates {
  Tensor trigger;        ///< Γ: binary, with the gradient of P.
  Tensor soft_recovery;  ///< Δ_soft.
  Tensor recovery;       ///< Δ_bin: no gradient.
};

/// Equations 6, 7 and 27.
Templates templates_from(const Tensor& weights, double theta_delta) {
  const Tensor probability = weights.sigmoid();
  const Tensor binary = (probability > 0.5).to(torch::kFloat);
  const Tensor soft = torch::maximum(local_max(binary) * local_mean(probability), probability);
  return {binary + (probability - probability.detach()), soft, (soft > theta_delta).to(torch::kFloat)};
}

/// The mean over cells of a window times a template, for every pair.
Tensor overlap(const Tensor& windows, const Tensor& templates) {
  return windows.mm(templates.t() / windows.size(1));
}

/// Equation 9.
Tensor subset_cost(const Tensor& trigger, const Tensor& missing) { return overlap(1 - missing, trigger); }

/// Equation 10.
Tensor coverage_cost(const Tensor& soft_recovery, const Tensor& clean) {
  return overlap(clean, 1 - soft_recovery);
}

/// Equation 11.
Tensor false_positive_cost(const Tensor& soft_recovery, const Tensor& clean) {
  return overlap(1 - clean, soft_recovery);
}

/// Equations 12 and 13.
Tensor minimum_cost(const Tensor& trigger, int min_cells) {
  return (min_cells - trigger.sum(1)).relu() / min_cells;
}

/// Equations 14 and 15.
Tensor connectivity_cost(const Tensor& trigger, double beta) {
  const Tensor neighbours = 9 * local_mean(trigger) - trigger;
  return (trigger * (-beta * neighbours).exp()).mean(1);
}

/// Equation 16.
Tensor assignment(const Tensor& cost, double tau) { return (cost / -tau).softmax(1); }

/// Equation 17, when `cost` is C.
Tensor assigned(const Tensor& cost, const Tensor& share) { return (share * cost).sum() / share.size(0); }

/// Equations 18 and 19.
Tensor diversity_loss(const Tensor& trigger, const LossSettings& settings) {
  const std::int64_t count = trigger.size(0);
  const Tensor norm = trigger.norm(2, 1, true);
  const Tensor similarity = trigger.mm(trigger.t()) / (norm * norm.t() + settings.epsilon);
  return 2 * similarity.pow(settings.div_power).triu(1).sum() /
         std::max<std::int64_t>(count * (count - 1), 1);
}

/// Equations 21 to 23.
Tensor inactivity_loss(const Tensor& usage, const LossSettings& settings) {
  const auto count = static_cast<double>(usage.size(0));
  const Tensor active = ((usage * count - settings.usage_threshold) / settings.usage_width).sigmoid().sum();
  return (settings.active_target * count - active).relu().square();
}

/// Equation 24.
Tensor balance_loss(const Tensor& usage) { return (usage - 1.0 / usage.size(0)).square().sum(); }

/// Equations 25 and 26.
Tensor rejection_loss(const Tensor& trigger, const Tensor& noise, const LossSettings& settings) {
  const Tensor ratio = noise.mm(trigger.t()) / (trigger.sum(1) + settings.epsilon);
  return (ratio - settings.rho_rej).relu().mean();
}

/// Equation 28.
Tensor binary_loss(const Templates& templates) {
  return (templates.soft_recovery - templates.recovery).abs().mean();
}

template <class T>
std::vector<T> to_vector(const Tensor& tensor) {
  const Tensor host = tensor.detach().to(torch::kCPU, c10::CppTypeToScalarType<T>::value).contiguous();
  return {host.data_ptr<T>(), host.data_ptr<T>() + host.numel()};
}

std::vector<std::uint64_t> to_masks(const Tensor& binary) {
  const std::vector<float> values = to_vector<float>(binary);
  const std::size_t cells = binary.size(1);
  std::vector<std::uint64_t> masks(binary.size(0));
  for (std::size_t i = 0; i < values.size(); ++i)
    masks[i / cells] |= std::uint64_t{values[i] > 0.5F} << i % cells;
  return masks;
}

/// Turns masks into rows of cells, with the width and the device of `weights`.
Tensor from_masks(const std::vector<std::uint64_t>& masks, const Tensor& weights) {
  const std::int64_t cells = weights.size(1);
  const Tensor windows = torch::empty({static_cast<std::int64_t>(masks.size()), cells});
  auto* value = windows.data_ptr<float>();
  for (const std::uint64_t mask : masks)
    for (int cell = 0; cell < cells; ++cell) *value++ = static_cast<int>(mask >> cell & 1);
  return windows.to(weights.device());
}

/// The forward pass.
struct Pass {
  Pass(const Tensor& weights, const Windows& windows, const LossSettings& s)
      : templates(templates_from(weights, s.theta_delta)) {
    using namespace term;
    const Tensor clean = from_masks(windows.clean, weights);
    terms[sub] = subset_cost(templates.trigger, from_masks(windows.missing, weights));
    terms[cov] = coverage_cost(templates.soft_recovery, clean);
    terms[fp] = false_positive_cost(templates.soft_recovery, clean);
    terms[min] = minimum_cost(templates.trigger, s.min_cells);
    terms[conn] = connectivity_cost(templates.trigger, s.beta);
    const Tensor cost = (s.w_min * terms[min] + s.w_conn * terms[conn])  // Equation 8.
                            .add(terms[sub], s.w_sub)
                            .add(terms[cov], s.w_cov)
                            .add(terms[fp], s.w_fp);
    share = assignment(cost, s.tau);
    usage = share.mean(0);  // Equation 20.

    terms[main] = assigned(cost, share);
    terms[term::div] = diversity_loss(templates.trigger, s);
    terms[inactive] = inactivity_loss(usage, s);
    terms[bal] = balance_loss(usage);
    terms[rej] = rejection_loss(templates.trigger, from_masks(windows.noise, weights), s);
    terms[bin] = binary_loss(templates);
    terms[total] = terms[main] + s.lambda_div * terms[term::div] +
                   s.lambda_inactive * terms[inactive] +  // Equation 29.
                   s.lambda_bal * terms[bal] + s.lambda_rej * terms[rej] + s.lambda_bin * terms[bin];
  }

  Tensor scalar(std::size_t index) const {
    return index < term::main ? assigned(terms[index], share) : terms[index];
  }

  Templates templates;
  Tensor share;
  Tensor usage;
  std::array<Tensor, term::count> terms;
};

torch::Device choose_device(const std::string& name) {
  if (name == "cpu") return torch::kCPU;
  if (torch::cuda::is_available()) return torch::kCUDA;
  if (name == "cuda") throw std::runtime_error("--device cuda: this LibTorch finds no GPU");
  return torch::kCPU;
}

}  // namespace

struct Model::State {
  State(const LossSettings& settings, const Tensor& start)
      : settings(settings), weights(start.detach().requires_grad_()) {}

  LossSettings settings;
  Tensor weights;  ///< Equation 5.
  torch::optim::Adam adam{{weights}};
};

Model::Model(const std::vector<float>& weights, int rows, const LossSettings& settings,
             const std::string& device) {
  // These matrices are too small to gain from threads, whose number would change how sums are rounded.
  at::set_num_threads(1);
  if (openblas_set_num_threads != nullptr) openblas_set_num_threads(1);
  const Tensor start = torch::tensor(weights).view({-1, rows * columns}).to(choose_device(device));
  state_ = std::make_unique<State>(settings, start);
}

Model::~Model() = default;

void Model::step(const Windows& windows, double learning_rate) {
  state_->adam.param_groups().front().options().set_lr(learning_rate);
  state_->adam.zero_grad();
  Pass(state_->weights, windows, state_->settings).terms[term::total].backward();
  state_->adam.step();
}

Snapshot Model::evaluate(const Windows& windows) const {
  const Pass pass(state_->weights.detach(), windows, state_->settings);
  Snapshot result{
      {}, to_vector<double>(pass.usage), to_masks(pass.templates.trigger), to_masks(pass.templates.recovery)};
  for (std::size_t index = 0; index < term::count; ++index)
    result.terms[index] = pass.scalar(index).item<double>();
  return result;
}

std::vector<float> Model::gradient(const Windows& windows, term::Index term) const {
  const Tensor weights = state_->weights.detach().requires_grad_();
  Pass(weights, windows, state_->settings).scalar(term).backward();
  return to_vector<float>(weights.grad());
}

std::string Model::device() const { return state_->weights.is_cuda() ? "cuda" : "cpu"; }

}  // namespace mdctrig::train
