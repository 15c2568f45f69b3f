// The paper's differentiable templates and their loss. This header hides LibTorch from the rest of the
// trainer: model.cpp is C++17, and includes nothing else of the project.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace mdctrig::train {

/// The constants of equations 8 to 29, named as there.
struct LossSettings {
  double w_sub = 12;
  double w_cov = 1;
  double w_fp = 0.15;
  double w_min = 1;
  double w_conn = 0.08;
  int min_cells = 4;
  double beta = 2;
  double tau = 0.03;
  double epsilon = 1e-6;
  double div_power = 4;
  double usage_threshold = 0.05;  ///< u_th, in units of 1 / K.
  double usage_width = 0.02;      ///< σ_u, in units of 1 / K.
  double active_target = 1;       ///< T_active, as a fraction of K.
  double rho_rej = 0.5;
  double theta_delta = 0.04;
  double lambda_div = 0.1;
  double lambda_inactive = 1e-5;
  double lambda_bal = 0.5;
  double lambda_rej = 10;
  double lambda_bin = 0.02;
};

/// One batch of N windows of each kind, as masks.
struct Windows {
  std::vector<std::uint64_t> clean;
  std::vector<std::uint64_t> missing;
  std::vector<std::uint64_t> noise;
};

/// The terms of the loss, without their weights. A local cost is averaged under the assignment q, as C is in
/// `main`.
namespace term {
enum Index : std::size_t { sub, cov, fp, min, conn, main, div, inactive, bal, rej, bin, total, count };
inline constexpr std::array<const char*, count> names{"sub", "cov",      "fp",  "min", "conn", "main",
                                                      "div", "inactive", "bal", "rej", "bin",  "total"};
}  // namespace term

/// The model as it stands, on one batch.
struct Snapshot {
  std::array<double, term::count> terms;
  std::vector<double> usage;              ///< u, by template.
  std::vector<std::uint64_t> triggers;    ///< Γ.
  std::vector<std::uint64_t> recoveries;  ///< Δ_bin.
};

class Model {
 public:
  /// `weights` is W: K × `rows` × 8. `device` is "cpu", "cuda", or "auto" for a GPU where LibTorch has one.
  Model(const std::vector<float>& weights, int rows, const LossSettings& settings, const std::string& device);
  ~Model();

  /// One step of Adam on the total loss.
  void step(const Windows& windows, double learning_rate);
  Snapshot evaluate(const Windows& windows) const;
  /// The derivative of one term by W.
  std::vector<float> gradient(const Windows& windows, term::Index term) const;
  std::string device() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mdctrig::train
