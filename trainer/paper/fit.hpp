// The paper's method: batches, gradient descent and export.
#pragma once

#include <functional>
#include <span>

#include "mdctrig/library/library.hpp"
#include "mdctrig/simulation/random.hpp"
#include "trainer/paper/model.hpp"

namespace mdctrig::train {

struct PaperSettings {
  LossSettings loss;
  /// K, as a multiple of the templates wanted. It is above 1 since some candidates go unused or are
  /// redundant.
  double capacity = 1.5;
  int steps = 1500;
  int batch = 512;
  double learning_rate = 0.03;
  double final_learning_rate = 0.005;
  double hit_drop = 0.16;
  double noise = 0.15;
  double start_weight = 2;  ///< W starts at +this value on a segment's cells, and at −this value elsewhere.
  std::string device = "auto";
};

/// Draws `count` segments, drops hits from copies of them, and makes as many windows of Bernoulli noise.
Windows draw_windows(std::span<const Mask> segments, int rows, int count, const PaperSettings& settings,
                     Random& random);

/// The templates whose usage passes the threshold, most used first. Templates that another makes redundant
/// are left out.
std::vector<Template> export_templates(const Snapshot& snapshot, const LossSettings& settings);

struct PaperProgress {
  int step;
  std::string device;
  std::array<double, term::count> terms;
  std::vector<Template> templates;  ///< What an export would now give.
};

/// Trains templates of `rows` rows, and exports the `count` most used. Calls `report` ten times on the way.
/// Returns the last report, which is of the step with the lowest loss in the last tenth of the steps.
PaperProgress fit_paper(std::span<const Mask> segments, int rows, std::size_t count,
                        const PaperSettings& settings, std::uint64_t seed,
                        const std::function<void(const PaperProgress&)>& report);

}  // namespace mdctrig::train
