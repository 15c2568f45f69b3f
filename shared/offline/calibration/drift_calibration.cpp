#include "mdctrig/calibration/drift_calibration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "mdctrig/calibration/drift_estimate.hpp"

namespace mdctrig {
namespace {

constexpr std::size_t fewest_tracks = 20;
constexpr int rounds = 12;

/// Rounds a relation to the digits that matter, so that its rows are short.
void round_off(DriftRelation& relation) {
  const auto to_thousandths = [](double& value) { value = std::round(value * 1000) / 1000 + 0.0; };
  to_thousandths(relation.error_mm);
  for (LayerDrift& layer : relation.layers) {
    layer.tdc_zero = std::round(layer.tdc_zero * 100) / 100 + 0.0;
    for (auto& [ns, mm] : layer.curve) {
      ns = std::round(ns * 100) / 100;
      to_thousandths(mm);
    }
  }
}

/// The hits that lie within `error_mm` of their tracks.
double close_hits(const DriftRelation& relation, const DriftSample::Fit& fit, double error_mm) {
  return static_cast<double>(std::ranges::count_if(fit.hits, [&](const DriftHit& hit) {
    return std::abs(hit.distance_mm - drift_mm(relation, hit)) < error_mm;
  }));
}

/// Whether `old` does as well on the sample as the `learned` relation, whose fit is `fit`.
bool fits_as_well(const DriftRelation& old, const DriftRelation& learned, const DriftSample::Fit& fit,
                  DriftSample& sample) {
  if (old.tdc_per_ns != learned.tdc_per_ns || std::abs(old.error_mm / learned.error_mm - 1) > 0.25)
    return false;
  const DriftSample::Fit old_fit = sample.fit(old);
  // The tracks' start times hide a wrong zero, until it is too large for the fit to follow.
  const double shift_mm = old.layers[0].distance_mm(old_fit.mean_start_ns) - old.layers[0].distance_mm(0);
  return std::abs(shift_mm) < 2 * learned.error_mm &&
         close_hits(old, old_fit, learned.error_mm) > 0.97 * close_hits(learned, fit, learned.error_mm);
}

}  // namespace

DriftCalibration::DriftCalibration(const Chamber& chamber, const DriftSettings& settings,
                                   std::span<const TimedHits> events)
    : chamber_(chamber) {
  DriftSample sample(chamber, settings.field_tesla, events);
  if (const std::string why_none = learn(sample, settings.counts_per_ns); !why_none.empty()) {
    summary_ = fmt::format("No drift relation: {}.\n", why_none);
    return;
  }
  summary_ = fmt::format(
      "Drift relation: tdc {} with time, and a distance is good to {} mm. It fits {} of {} tracks, in {} "
      "T.\n",
      relation_->tdc_per_ns > 0 ? "rises" : "falls", relation_->error_mm, fit_.tracks, sample.tracks(),
      settings.field_tesla);
  is_better_ = !settings.in_force || !fits_as_well(*settings.in_force, *relation_, fit_, sample);
  if (!is_better_) summary_ += "The relation that is in force fits as well, and stays.\n";
}

std::string DriftCalibration::learn(DriftSample& sample, double counts_per_ns) {
  if (sample.tracks() < fewest_tracks)
    return fmt::format("it needs {} long tracks that do not curl, and the sample has {}", fewest_tracks,
                       sample.tracks());
  std::optional relation = first_drift_estimate(chamber_, sample.fit(std::nullopt).hits, counts_per_ns);
  if (!relation) return "a hit's tdc does not depend on its distance from the track";
  const double first_error_mm = relation->error_mm;
  for (int round = 0; round < rounds; ++round)
    relation = next_drift_estimate(chamber_, *relation, sample.fit(relation));
  round_off(*relation);
  fit_ = sample.fit(relation);
  if (2 * fit_.tracks < sample.tracks() || relation->error_mm > 0.75 * first_error_mm)
    return fmt::format(
        "the best one fits {} of {} tracks, to {} mm; check the geometry, and that all runs have the same "
        "zero of tdc",
        fit_.tracks, sample.tracks(), relation->error_mm);
  relation_ = std::move(relation);
  return {};
}

std::vector<plot::Plot> DriftCalibration::plots() const {
  if (!relation_) return {};
  return {curve_plot(), zero_plot(), residual_plot(), profile_plot()};
}

plot::Plot DriftCalibration::curve_plot() const {
  plot::Plot plot{
      .title = "Drift curves",
      .note = "Each layer has a curve of its own. These are of each superlayer's middle layer.",
      .x_label = fmt::format("drift time in ns, at {} counts of tdc a ns", std::abs(relation_->tdc_per_ns)),
      .y_label = "distance from the wire, mm"};
  for (int colour = 0; const Superlayer& superlayer : chamber_.superlayers()) {
    const int layer = superlayer.first_layer + superlayer.rows / 2;
    plot::Series& series =
        plot.series.emplace_back(fmt::format("layer {}", layer), plot::Style::line, colour++);
    for (const auto [ns, mm] : relation_->layers[layer].curve) series.points.push_back({ns, mm});
  }
  return plot;
}

plot::Plot DriftCalibration::zero_plot() const {
  plot::Series zeros{"tdc_zero", plot::Style::points, 0};
  for (const LayerDrift& layer : relation_->layers)
    zeros.points.push_back({static_cast<double>(zeros.points.size()), layer.tdc_zero});
  return {.title = "Zero of time",
          .note = "The tdc of a track that passes through the wire.",
          .x_label = "layer",
          .y_label = "tdc",
          .series = {zeros}};
}

plot::Plot DriftCalibration::residual_plot() const {
  constexpr int bins = 80;
  const double width = relation_->error_mm / 5;
  plot::Series counts{"hits", plot::Style::steps, 0};
  for (int bin = 0; bin < bins; ++bin) counts.points.push_back({(bin - bins / 2.0 + 0.5) * width, 0});
  for (const DriftHit& hit : fit_.hits)
    if (const double bin = (hit.distance_mm - drift_mm(*relation_, hit)) / width + bins / 2.0;
        bin >= 0 && bin < bins)
      ++counts.points[static_cast<int>(bin)].y;
  return {
      .title = "Drift residuals",
      .note = "A residual is a wire's distance from the fitted track, less the distance that its time gives.",
      .x_label = "residual, mm",
      .y_label = fmt::format("hits in {:.3f} mm", width),
      .series = {counts}};
}

plot::Plot DriftCalibration::profile_plot() const {
  constexpr int bins = 20;
  const double width = relation_->layers.back().curve.back().mm / bins;
  struct Sums {
    double count, residual, square;
  };
  std::array<Sums, bins> sums{};
  for (const DriftHit& hit : fit_.hits) {
    const double drift = drift_mm(*relation_, hit);
    const double residual = hit.distance_mm - drift;
    if (width <= 0 || drift < 0 || drift / width >= bins || std::abs(residual) > 4 * relation_->error_mm)
      continue;
    Sums& bin = sums[static_cast<int>(drift / width)];
    bin = {bin.count + 1, bin.residual + residual, bin.square + residual * residual};
  }
  plot::Series means{"mean", plot::Style::line, 0};
  plot::Series spreads{"root mean square", plot::Style::line, 1};
  for (int bin = 0; bin < bins; ++bin) {
    const auto [count, residual, square] = sums[bin];
    if (count < 10) continue;
    means.points.push_back({(bin + 0.5) * width, residual / count, std::sqrt(square) / count});
    spreads.points.push_back({(bin + 0.5) * width, std::sqrt(square / count)});
  }
  return {
      .title = "Residuals against distance",
      .note =
          "Hits beyond four standard deviations are left out. A good relation has a mean near 0 throughout.",
      .x_label = "distance that the time gives, mm",
      .y_label = "residual, mm",
      .series = {means, spreads}};
}

}  // namespace mdctrig
