#include <gtest/gtest.h>

#include <cmath>

#include "pictures.hpp"
#include "trainer/paper/fit.hpp"

namespace mdctrig::train {
namespace {

using Numbers = std::vector<double>;
using Terms = std::array<double, term::count>;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// The paper's equations cell by cell, in double precision, without LibTorch.
///
/// Γ is the binary one of the weights `origin` plus the change in P since. That is what the straight-through
/// estimator differentiates, so finite differences of this give its gradients.
class Equations {
 public:
  Equations(const Numbers& weights, const Numbers& origin, int rows, const LossSettings& settings)
      : s_(settings), rows_(rows), cells_(8 * rows), count_(weights.size() / cells_) {
    for (int k = 0; k < count_; ++k) {
      Numbers p, binary, gamma, delta;
      for (int i = k * cells_; i < (k + 1) * cells_; ++i) {
        p.push_back(sigmoid(weights[i]));
        binary.push_back(origin[i] > 0 ? 1 : 0);
        gamma.push_back(binary.back() + p.back() - sigmoid(origin[i]));
      }
      for (int i = 0; i < cells_; ++i)
        delta.push_back(std::max(around(binary, i) > 0 ? around(p, i) / 9 : 0, p[i]));
      gamma_.push_back(gamma);
      delta_.push_back(delta);
    }
  }

  Terms terms(const Windows& windows) const {
    using namespace term;
    Terms t{};
    const double n = windows.clean.size();
    Numbers usage(count_);
    for (std::size_t i = 0; i < windows.clean.size(); ++i) {
      std::vector<Terms> costs;
      double norm = 0;
      for (int k = 0; k < count_; ++k)
        norm += std::exp(-costs.emplace_back(local(k, windows.clean[i], windows.missing[i]))[main] / s_.tau);
      for (int k = 0; k < count_; ++k) {
        const double q = std::exp(-costs[k][main] / s_.tau) / norm;
        for (const Index index : {sub, cov, fp, min, conn, main}) t[index] += q * costs[k][index] / n;
        usage[k] += q / n;
        const double covered = sum([&](int c) { return gamma_[k][c] * (windows.noise[i] >> c & 1); });
        t[rej] += std::max(covered / (size(k) + s_.epsilon) - s_.rho_rej, 0.0) / (n * count_);
      }
    }
    double active = 0;
    for (int k = 0; k < count_; ++k) {
      for (int l = 0; l < count_; ++l)
        if (l != k)
          t[term::div] +=
              std::pow(dot(k, l) / (std::sqrt(dot(k, k) * dot(l, l)) + s_.epsilon), s_.div_power) /
              (count_ * (count_ - 1));
      active += sigmoid((usage[k] - s_.usage_threshold / count_) / (s_.usage_width / count_));
      t[bal] += std::pow(usage[k] - 1.0 / count_, 2);
      t[bin] += sum([&](int c) { return std::abs(delta_[k][c] - (delta_[k][c] > s_.theta_delta ? 1 : 0)); }) /
                (cells_ * count_);
    }
    t[inactive] = std::pow(std::max(s_.active_target * count_ - active, 0.0), 2);
    t[total] = t[main] + s_.lambda_div * t[term::div] + s_.lambda_inactive * t[inactive] +
               s_.lambda_bal * t[bal] + s_.lambda_rej * t[rej] + s_.lambda_bin * t[bin];
    return t;
  }

 private:
  Terms local(int k, Mask clean, Mask missing) const {
    using namespace term;
    const Numbers& gamma = gamma_[k];
    const Numbers& delta = delta_[k];
    Terms t{};
    // max(Γ − M, 0) has a kink wherever Γ = M; for a Γ between 0 and 1 it is this.
    t[sub] = sum([&](int c) { return missing >> c & 1 ? 0 : gamma[c]; }) / cells_;
    t[cov] = sum([&](int c) { return std::max((clean >> c & 1) - delta[c], 0.0); }) / cells_;
    t[fp] = sum([&](int c) { return delta[c] * (1 - (clean >> c & 1)); }) / cells_;
    t[min] = std::max(s_.min_cells - size(k), 0.0) / s_.min_cells;
    t[conn] =
        sum([&](int c) { return gamma[c] * std::exp(-s_.beta * (around(gamma, c) - gamma[c])); }) / cells_;
    t[main] =
        s_.w_sub * t[sub] + s_.w_cov * t[cov] + s_.w_fp * t[fp] + s_.w_min * t[min] + s_.w_conn * t[conn];
    return t;
  }

  double sum(const std::function<double(int)>& of_cell) const {
    double total = 0;
    for (int cell = 0; cell < cells_; ++cell) total += of_cell(cell);
    return total;
  }
  double size(int k) const {
    return sum([&](int c) { return gamma_[k][c]; });
  }
  double dot(int k, int l) const {
    return sum([&](int c) { return gamma_[k][c] * gamma_[l][c]; });
  }
  /// The sum over a cell and its eight neighbours.
  double around(const Numbers& values, int cell) const {
    double total = 0;
    for (int row = std::max(cell / 8 - 1, 0); row < std::min(cell / 8 + 2, rows_); ++row)
      for (int column = std::max(cell % 8 - 1, 0); column < std::min(cell % 8 + 2, 8); ++column)
        total += values[8 * row + column];
    return total;
  }

  LossSettings s_;
  int rows_, cells_, count_;
  std::vector<Numbers> gamma_, delta_;
};

/// Every weight differs, and every term is far from zero.
constexpr LossSettings settings{.w_sub = 3,
                                .w_cov = 1.5,
                                .w_fp = 0.7,
                                .w_min = 0.4,
                                .w_conn = 2,
                                .min_cells = 4,
                                .beta = 0.8,
                                .tau = 0.2,
                                .div_power = 3,
                                .usage_threshold = 0.9,
                                .usage_width = 0.3,
                                .active_target = 0.95,
                                .rho_rej = 0.3,
                                .theta_delta = 0.3,
                                .lambda_div = 0.6,
                                .lambda_inactive = 0.11,
                                .lambda_bal = 1.7,
                                .lambda_rej = 0.9,
                                .lambda_bin = 0.25};

const std::vector<Mask> shapes{picture({".#", ".#", "..#"}), picture({".#", ".##", "..#", "..#"}),
                               picture({"##", "..#", "", "..#...#"})};

std::vector<float> weights_for(const std::vector<Mask>& triggers, int rows,
                               const std::function<double()>& size) {
  std::vector<float> weights;
  for (const Mask trigger : triggers)
    for (int cell = 0; cell < 8 * rows; ++cell) weights.push_back(trigger >> cell & 1 ? size() : -size());
  return weights;
}

TEST(PaperModel, GivesTheValuesWorkedOutOnPaper) {
  // P is 0 or 1 to within 1e-13, so Δ_soft is 1 on Γ and a ninth for each neighbouring cell of Γ around it.
  const Mask pair = picture({"", ".##"});
  const Mask corner = picture({"", ".#", "", "", "", ".......#"});
  LossSettings s = settings;
  s.tau = 1e6;  // Both templates get half of every window.
  s.theta_delta = 0.15;
  const Model model(weights_for({pair, corner}, 6, [] { return 30; }), 6, s, "cpu");
  const Snapshot seen =
      model.evaluate({{picture({".#", ".#", ".#"})}, {picture({".#", "", ".#"})}, {picture({"", "..#"})}});

  const double pair_delta = 2 + 4 * 2 / 9.0 + 6 / 9.0;
  const double corner_delta = 2 + 11 / 9.0;
  const double pair_on_track = 1 + 4 / 9.0;
  const double corner_on_track = 1 + 2 / 9.0;
  const auto expect = [&](term::Index index, double value) {
    EXPECT_NEAR(seen.terms[index], value, 1e-5) << term::names[index];
  };
  expect(term::sub, 2 / 48.0);
  expect(term::cov, (6 - pair_on_track - corner_on_track) / 2 / 48);
  expect(term::fp, (pair_delta - pair_on_track + corner_delta - corner_on_track) / 2 / 48);
  expect(term::min, 0.5);
  expect(term::conn, (2 * std::exp(-0.8) + 2) / 2 / 48);
  expect(term::div, std::pow(0.5, 3));
  expect(term::inactive, std::pow(1.9 - 2 * sigmoid(0.1 / 0.3), 2));
  expect(term::bal, 0);
  expect(term::rej, (0.5 - 0.3) / 2);
  expect(term::bin, (4 * 7 / 9.0 + 6 / 9.0 + 11 / 9.0) / 2 / 48);
  EXPECT_EQ(seen.triggers, (std::vector{pair, corner}));
  EXPECT_EQ(seen.recoveries, (std::vector{picture({".##", ".##", ".##"}), corner}));
}

class PaperModelOfHeight : public ::testing::TestWithParam<int> {
 protected:
  const int rows = GetParam();
  Random random{7, 0};
  const std::vector<float> weights = weights_for(shapes, rows, [this] { return random.uniform(0.2, 3); });
  const Numbers origin{weights.begin(), weights.end()};
  const Windows windows = draw_windows(shapes, rows, 5, {.hit_drop = 0.3, .noise = 0.4}, random);
  const Model model{weights, rows, settings, "auto"};
};

TEST_P(PaperModelOfHeight, EveryTermFollowsItsEquation) {
  const Terms expected = Equations(origin, origin, rows, settings).terms(windows);
  const Terms seen = model.evaluate(windows).terms;
  for (std::size_t index = 0; index < term::count; ++index) {
    EXPECT_GT(expected[index], 1e-3) << term::names[index];
    EXPECT_NEAR(seen[index], expected[index], 1e-4 * expected[index]) << term::names[index];
  }
}

TEST_P(PaperModelOfHeight, EveryGradientAgreesWithFiniteDifferences) {
  constexpr double step = 1e-6;
  std::array<std::vector<float>, term::count> seen;
  for (std::size_t index = 0; index < term::count; ++index)
    seen[index] = model.gradient(windows, static_cast<term::Index>(index));

  Terms largest{};
  for (std::size_t i = 0; i < origin.size(); ++i) {
    const auto moved = [&](double by) {
      Numbers changed = origin;
      changed[i] += by;
      return Equations(changed, origin, rows, settings).terms(windows);
    };
    const Terms above = moved(step);
    const Terms below = moved(-step);
    for (std::size_t index = 0; index < term::count; ++index) {
      const double slope = (above[index] - below[index]) / (2 * step);
      ASSERT_NEAR(seen[index][i], slope, 1e-6 + 1e-3 * std::abs(slope))
          << term::names[index] << ", weight " << i;
      largest[index] = std::max(largest[index], std::abs(slope));
    }
  }
  for (std::size_t index = 0; index < term::count; ++index)
    EXPECT_GT(largest[index], 1e-4) << term::names[index];
}

INSTANTIATE_TEST_SUITE_P(Rows, PaperModelOfHeight, ::testing::Values(4, 6, 8));

TEST(PaperBatches, DropHitsAndMakeNoiseAtTheirRates) {
  Random random(1, 0);
  const Windows windows = draw_windows({&shapes[1], 1}, 6, 4000, {.hit_drop = 0.25, .noise = 0.1}, random);
  double left = 0;
  double noise = 0;
  for (std::size_t i = 0; i < windows.clean.size(); ++i) {
    ASSERT_EQ(windows.missing[i] & ~windows.clean[i], 0U);
    ASSERT_EQ(windows.noise[i] & ~rows_mask(6), 0U);
    left += std::popcount(windows.missing[i]) / (5 * 4000.0);
    noise += std::popcount(windows.noise[i]) / (48 * 4000.0);
  }
  EXPECT_NEAR(left, 0.75, 0.015);
  EXPECT_NEAR(noise, 0.1, 0.004);
}

TEST(PaperExport, KeepsOnlyActiveTemplatesThatAddSomething) {
  const Snapshot snapshot{.usage = {0.1, 0.3, 0.01, 0.2, 0.2, 0.19},
                          //            kept, kept, unused, repeat, covered, no trigger
                          .triggers = {0b0011, 0b1100, 0b0001, 0b1100, 0b1110, 0},
                          .recoveries = {0b0111, 0b1110, 0b1111, 0b1110, 0b1110, 0b1111}};
  EXPECT_EQ(export_templates(snapshot, {.usage_threshold = 0.1}),
            (std::vector<Template>{{0b1100, 0b1110}, {0b0011, 0b0111}}));
}

}  // namespace
}  // namespace mdctrig::train
