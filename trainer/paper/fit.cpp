#include "trainer/paper/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "mdctrig/io/error.hpp"
#include "mdctrig/library/redundancy.hpp"
#include "trainer/bits.hpp"

namespace mdctrig::train {
namespace {

constexpr int reports = 10;
/// The windows on which usage is measured: enough to tell a rarely used template from an unused one.
constexpr int export_windows = 4096;

Mask one_of(std::span<const Mask> masks, Random& random) { return masks[random.below(masks.size())]; }

/// Keeps each of `cells` with the given probability.
Mask thin(Mask cells, double probability, Random& random) {
  Mask kept = 0;
  for (const int cell : SetBits(cells)) kept |= Mask{random.chance(probability)} << cell;
  return kept;
}

/// From a random start the loss collapses onto a few templates, so each template starts as a segment. A
/// segment's chance to be drawn is in proportion to the number of its hits that the nearest earlier start
/// leaves out. That spreads the starts as k-means++ does.
std::vector<float> starting_weights(std::span<const Mask> segments, int rows, std::size_t count, float weight,
                                    Random& random) {
  std::vector<Mask> pool(export_windows);
  for (Mask& segment : pool) segment = one_of(segments, random);
  std::vector<int> distance(pool.size(), 1 << 6);
  std::vector<int> cumulative(pool.size());

  std::vector<float> weights;
  for (std::size_t k = 0; k < count; ++k) {
    std::partial_sum(distance.begin(), distance.end(), cumulative.begin());
    const Mask start = cumulative.back() == 0
                           ? one_of(pool, random)
                           : pool[std::ranges::upper_bound(cumulative, random.below(cumulative.back())) -
                                  cumulative.begin()];
    for (std::size_t i = 0; i < pool.size(); ++i)
      distance[i] = std::min(distance[i], std::popcount(pool[i] ^ start));
    for (int cell = 0; cell < rows * window_columns; ++cell)
      weights.push_back((start & bit(cell) ? weight : -weight) * (0.5 + random.uniform()));
  }
  return weights;
}

}  // namespace

Windows draw_windows(std::span<const Mask> segments, int rows, int count, const PaperSettings& settings,
                     Random& random) {
  Windows windows;
  for (int i = 0; i < count; ++i) {
    windows.clean.push_back(one_of(segments, random));
    windows.missing.push_back(thin(windows.clean.back(), 1 - settings.hit_drop, random));
    windows.noise.push_back(thin(rows_mask(rows), settings.noise, random));
  }
  return windows;
}

std::vector<Template> export_templates(const Snapshot& snapshot, const LossSettings& settings) {
  std::vector<std::size_t> order(snapshot.usage.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t k) { return std::pair(-snapshot.usage[k], k); });
  std::vector<Template> active;
  for (const std::size_t k : order)
    if (snapshot.usage[k] * order.size() > settings.usage_threshold && snapshot.triggers[k] != 0)
      active.push_back({snapshot.triggers[k], snapshot.recoveries[k]});
  return without_redundant(active);
}

PaperProgress fit_paper(std::span<const Mask> segments, int rows, std::size_t count,
                        const PaperSettings& settings, std::uint64_t seed,
                        const std::function<void(const PaperProgress&)>& report) {
  Random random(seed, 0);
  const auto candidates = static_cast<std::size_t>(std::ceil(settings.capacity * count));
  Model model(starting_weights(segments, rows, candidates, settings.start_weight, random), rows,
              settings.loss, settings.device);
  const Windows fixed = draw_windows(segments, rows, export_windows, settings, random);

  std::optional<Snapshot> best;
  PaperProgress progress;
  for (int step = 1; step <= settings.steps; ++step) {
    model.step(draw_windows(segments, rows, settings.batch, settings, random),
               std::lerp(settings.learning_rate, settings.final_learning_rate, 1.0 * step / settings.steps));
    const bool due = step * reports % settings.steps < reports;
    const bool ending = step > settings.steps - settings.steps / reports;
    if (!due && !ending) continue;

    Snapshot snapshot = model.evaluate(fixed);
    if (!std::isfinite(snapshot.terms[term::total]))
      throw Error("the loss is no longer finite at step {}: its settings are too extreme", step);
    // A weight near zero flips its cell however small the steps, so the last step is seldom the best.
    if (!ending || !best || snapshot.terms[term::total] < best->terms[term::total])
      best = std::move(snapshot);
    if (!due) continue;
    progress = {step, model.device(), best->terms, export_templates(*best, settings.loss)};
    progress.templates.resize(std::min(progress.templates.size(), count));
    report(progress);
  }
  return progress;
}

}  // namespace mdctrig::train
