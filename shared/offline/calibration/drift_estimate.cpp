#include "mdctrig/calibration/drift_estimate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace mdctrig {
namespace {

constexpr int curve_points = 16;
/// A layer with fewer hits gets its first zero from all the layers together.
constexpr std::size_t fewest_layer_hits = 8;
/// At each point of a layer's curve, the superlayer's curve counts as this many hits. The chamber's curve
/// counts the same for a superlayer. So a small sample gives all the layers nearly one curve.
constexpr double parent_weight = 20;
/// A hit counts less the further it is from the curve, and not at all beyond this many standard deviations.
constexpr double furthest_pull = 4;

template <class Values>
double quantile(Values&& values, double share) {
  auto sorted = std::ranges::to<std::vector<double>>(values);
  const auto at =
      sorted.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(sorted.size() - 1));
  std::ranges::nth_element(sorted, at);
  return *at;
}

double ns_of(const DriftRelation& relation, const DriftHit& hit) {
  return (hit.tdc - relation.layers[hit.layer].tdc_zero) / relation.tdc_per_ns;
}

struct Mean {
  double weight = 0;
  double sum = 0;

  void add(double value, double its_weight) { *this = {weight + its_weight, sum + its_weight * value}; }
  /// The mean, with one more value that stands for what was known before.
  double with(double prior, double prior_weight) const {
    return (sum + prior * prior_weight) / (weight + prior_weight);
  }
};

/// What a hit says of its layer's curve.
struct Evidence {
  int layer;
  double ns;
  double drift_mm;  ///< From the last relation.
  double residual_mm;
  double weight;
};

std::vector<Evidence> weigh(const DriftRelation& last, std::span<const DriftHit> hits) {
  std::vector<Evidence> weighed;
  for (const DriftHit& hit : hits) {
    const double drift = drift_mm(last, hit);
    const double pull = (hit.distance_mm - drift) / (furthest_pull * last.error_mm);
    if (std::abs(pull) >= 1) continue;
    // Close to the wire, the track may have passed on the other side than its fit says.
    const double same_side = std::tanh(hit.distance_mm * std::max(drift, 0.0) / std::pow(last.error_mm, 2));
    weighed.push_back({hit.layer, ns_of(last, hit), drift, same_side * hit.distance_mm - drift,
                       std::pow(1 - pull * pull, 2)});
  }
  return weighed;
}

using Times = std::array<double, curve_points>;

/// The times of the curves' points. They are closer together near the wire, where real curves bend most.
Times point_times(std::span<const Evidence> hits) {
  const double last = std::max(quantile(hits | std::views::transform(&Evidence::ns), 0.995), 1.0);
  Times times;
  for (int point = 0; point < curve_points; ++point)
    times[point] = last * std::pow(point / (curve_points - 1.0), 1.3);
  return times;
}

/// Sets each layer's curve to its last curve plus the mean residual around each point.
void fit_curves(const Chamber& chamber, std::span<const Evidence> hits, DriftRelation& relation) {
  const Times times = point_times(hits);
  using Means = std::array<Mean, curve_points>;
  Means of_chamber;
  std::vector<Means> by_superlayer(chamber.superlayers().size());
  std::vector<Means> by_layer(chamber.layers().size());
  for (const Evidence& hit : hits) {
    if (hit.ns > times.back()) continue;
    const auto after = std::upper_bound(times.begin() + 1, times.end() - 1, hit.ns) - times.begin();
    const double share_after = std::max(hit.ns - times[after - 1], 0.0) / (times[after] - times[after - 1]);
    for (const auto& [point, share] :
         {std::pair(after - 1, 1 - share_after), std::pair(after, share_after)}) {
      const double distance = relation.layers[hit.layer].distance_mm(times[point]) + hit.residual_mm;
      for (Means* means :
           {&of_chamber, &by_superlayer[chamber.layers()[hit.layer].superlayer], &by_layer[hit.layer]})
        (*means)[point].add(distance, share * hit.weight);
    }
  }
  for (const auto& [layer, means, drift] : std::views::zip(chamber.layers(), by_layer, relation.layers)) {
    std::vector<DriftPoint> curve;
    for (int point = 0; point < curve_points; ++point) {
      const double in_chamber = of_chamber[point].with(drift.distance_mm(times[point]), 1);
      const double in_superlayer = by_superlayer[layer.superlayer][point].with(in_chamber, parent_weight);
      const double distance = means[point].with(in_superlayer, parent_weight);
      curve.push_back({times[point], curve.empty() ? distance : std::max(distance, curve.back().mm + 0.001)});
    }
    drift.curve = std::move(curve);
  }
}

/// By layer: how much later its zero should be, for the hits near its wires to lie on one straight line from
/// 0. The very nearest hits are left out, since a distance's error makes them seem further away than they
/// are.
std::vector<double> zero_shifts_ns(std::size_t layers, std::span<const Evidence> hits) {
  const double from_ns = quantile(hits | std::views::transform(&Evidence::ns), 0.1);
  const double to_ns = quantile(hits | std::views::transform(&Evidence::ns), 0.35);
  const auto distance_of = [](const Evidence& hit) { return hit.drift_mm + hit.residual_mm; };
  auto near =
      hits | std::views::filter([&](const Evidence& hit) { return from_ns < hit.ns && hit.ns < to_ns; });
  std::vector<Mean> times(layers);
  std::vector<Mean> distances(layers);
  for (const Evidence& hit : near) {
    times[hit.layer].add(hit.ns, hit.weight);
    distances[hit.layer].add(distance_of(hit), hit.weight);
  }
  Mean variance;
  Mean covariance;
  for (const Evidence& hit : near) {
    const double from_mean = hit.ns - times[hit.layer].with(0, 0);
    variance.add(from_mean * from_mean, hit.weight);
    covariance.add(from_mean * distance_of(hit), hit.weight);
  }
  std::vector<double> shifts(layers);
  if (!(covariance.sum > 0)) return shifts;
  for (std::size_t layer = 0; layer < layers; ++layer)
    shifts[layer] = times[layer].with(0, 1) - distances[layer].with(0, 1) * variance.sum / covariance.sum;
  return shifts;
}

}  // namespace

double drift_mm(const DriftRelation& relation, const DriftHit& hit) {
  return relation.layers[hit.layer].distance_mm(ns_of(relation, hit));
}

std::optional<DriftRelation> first_drift_estimate(const Chamber& chamber, std::span<const DriftHit> hits,
                                                  double counts_per_ns) {
  const auto tdc_of = std::views::transform(&DriftHit::tdc);
  const auto distance_of = std::views::transform(&DriftHit::distance_mm);
  std::vector<std::vector<DriftHit>> by_layer(chamber.layers().size());
  for (const DriftHit& hit : hits) by_layer[hit.layer].push_back(hit);

  // Each hit votes on the direction: is it on the same side of its layer's medians in time and in distance?
  double votes = 0;
  for (const std::vector<DriftHit>& own : by_layer) {
    if (own.empty()) continue;
    const double tdc = quantile(own | tdc_of, 0.5);
    const double distance = quantile(own | distance_of, 0.5);
    for (const DriftHit& hit : own)
      if (const double product = (hit.tdc - tdc) * (hit.distance_mm - distance); product != 0)
        votes += std::copysign(1, product);
  }
  if (std::abs(votes) < 5 * std::sqrt(hits.size())) return std::nullopt;

  // The earliest hits are the nearest, so equal quantiles of time and distance lie on the curve.
  DriftRelation relation{.tdc_per_ns = std::copysign(counts_per_ns, votes)};
  const auto ns_of_hit =
      std::views::transform([&](const DriftHit& hit) { return hit.tdc / relation.tdc_per_ns; });
  const auto point_at = [&](std::span<const DriftHit> own, double share) {
    return DriftPoint{quantile(own | ns_of_hit, share), quantile(own | distance_of, share)};
  };
  std::vector<double> slownesses;
  for (const std::vector<DriftHit>& own : by_layer) {
    if (own.size() < fewest_layer_hits) continue;
    const DriftPoint near = point_at(own, 0.15);
    const DriftPoint far = point_at(own, 0.6);
    if (far.ns > near.ns && far.mm > near.mm) slownesses.push_back((far.ns - near.ns) / (far.mm - near.mm));
  }
  if (slownesses.empty()) return std::nullopt;
  const double ns_per_mm = quantile(slownesses, 0.5);
  const double longest_mm = 2 * quantile(hits | distance_of, 0.9);
  for (const std::vector<DriftHit>& own : by_layer) {
    const DriftPoint point = point_at(own.size() < fewest_layer_hits ? hits : own, 0.35);
    relation.layers.push_back({(point.ns - point.mm * ns_per_mm) * relation.tdc_per_ns,
                               {{0, 0}, {longest_mm * ns_per_mm, longest_mm}}});
  }
  relation.error_mm = longest_mm / 12;
  return relation;
}

DriftRelation next_drift_estimate(const Chamber& chamber, const DriftRelation& last,
                                  const DriftSample::Fit& fit) {
  std::vector<Evidence> hits = weigh(last, fit.hits);
  if (hits.empty()) return last;
  DriftRelation next = last;
  // A fit of 6 numbers to some 40 hits leaves their residuals 8% smaller than their errors.
  const auto size_of_residual =
      std::views::transform([](const Evidence& hit) { return std::abs(hit.residual_mm); });
  next.error_mm = std::max(1.08 * quantile(hits | size_of_residual, 0.683), 0.02);

  const std::vector shifts = zero_shifts_ns(next.layers.size(), hits);
  for (Evidence& hit : hits) hit.ns -= shifts[hit.layer];
  for (const auto& [drift, shift] : std::views::zip(next.layers, shifts)) {
    drift.tdc_zero += (shift + fit.mean_start_ns) * next.tdc_per_ns;
    for (DriftPoint& point : drift.curve) point.ns -= shift;
  }
  fit_curves(chamber, hits, next);
  return next;
}

}  // namespace mdctrig
