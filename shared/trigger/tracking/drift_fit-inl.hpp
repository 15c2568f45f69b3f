// The fit of a helix and a start time to a track's drift times.
//
// A time does not say on which side of its wire the track passed. So each hit pulls the track towards both
// sides, and more towards the nearer one. The width of those pulls is annealed from a wire's error down to a
// drift distance's.
#if defined(MDCTRIG_TRACKING_DRIFT_FIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_DRIFT_FIT_INL
#undef MDCTRIG_TRACKING_DRIFT_FIT_INL
#else
#define MDCTRIG_TRACKING_DRIFT_FIT_INL
#endif

#include <utility>

#include "mdctrig/tracking/wire_fit-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// The drift distance of a hit without a usable time, which agrees with no track.
inline constexpr float no_drift_mm = 1e3F;

/// Looks up each hit's drift distance and speed.
HWY_NOINLINE void find_drifts(const Tables& tables, const Hits& hits, const std::int32_t* tdc,
                              const Sample& sample, Residuals& residuals) {
  const auto look_up = [&](int i) {
    const auto hit = static_cast<int>(sample.hit[i]);
    const DriftTable& table = tables.drift[hits.layer[hit]];
    const auto place = static_cast<float>((tdc[hits.input[hit]] - table.first_tdc) * table.steps_per_tdc);
    const bool within = place >= 0 && place < DriftTable::steps;
    const int step = within ? static_cast<int>(place) : 0;
    const float rise = table.distance[step + 1] - table.distance[step];
    return std::pair(within ? table.distance[step] + rise * (place - static_cast<float>(step)) : no_drift_mm,
                     rise * table.steps_per_ns);
  };
  scatter(sample.count, look_up, [&](int i, std::pair<float, float> found) {
    residuals.drift[i] = found.first;
    residuals.speed[i] = found.second;
  });
  store(no_drift_mm, &residuals.drift[sample.count]);
  store(0, &residuals.speed[sample.count]);
}

struct DriftFit {
  Helix helix;
  float t0_ns;
  float error;   ///< Of a drift distance on this track.
  int agreeing;  ///< The number of hits whose times agree with the helix.
  float chi2;    ///< Of those hits, for each degree of freedom.
};

/// A hit agrees with a fit if its miss is within this many errors.
inline constexpr float agreeing_errors = 3;

/// For a vector of hits: how much further the wire is from the helix of `residuals` than its time says.
HWY_INLINE Floats miss_of(const Residuals& residuals, int first, float t0_ns) {
  return magnitude(load(&residuals.distance[first])) -
         (load(&residuals.drift[first]) - load(&residuals.speed[first]) * t0_ns);
}

/// One over the likelihood of a miss. The likelihood 1 / (1 + x² / 8)⁴ is near to a Gaussian, and needs no
/// exponential.
HWY_INLINE Floats unlikelihood(Floats miss, float width) {
  const Floats base = smaller(1 + miss * miss * (1 / (8 * width * width)), 1e3F);
  return base * base * (base * base);
}

/// One pass of the annealing. `change` is how far the fit has come from the helix of `residuals`.
HWY_INLINE void refine(const Tables& tables, int count, const Residuals& residuals, float width,
                       Change& change, DriftFit& fit) {
  constexpr float outlier_likelihood = 0.05F;
  constexpr float t0_error_as_mm_of_drift = 0.5F;
  NormalEquations<parameters + 1> equations;
  for (int first = 0; first < count; first += lanes) {
    const Floats distance = distance_after(residuals, first, change);
    const Floats speed = load(&residuals.speed[first]);
    const Floats drift = load(&residuals.drift[first]) - speed * fit.t0_ns;
    const Floats not_left = unlikelihood(distance - drift, width);
    const Floats not_right = unlikelihood(distance + drift, width);
    const Floats both = not_left + not_right;
    const Floats side = (not_right - not_left) / both;  // From -1 for the right to 1 for the left.
    const Floats weight =
        only(first_lanes(count - first),
             both * (1 / (width * width)) / (both + outlier_likelihood * not_left * not_right));
    const auto [o, a, k, z, t] = slopes_at(residuals, first);
    equations.add({o, a, k, z, t, 0 - side * speed}, weight, weight * (distance - side * drift));
  }
  const Helix& h = fit.helix;
  const auto [o, a, k, z, t] = loose_prior(tables);
  const auto step = equations
                        .solve({0, 0, -h.k - change[curvature], -h.z - change[height],
                                -h.tan_lambda - change[dip], -fit.t0_ns},
                               {o, a, k, z, t, square(tables.drift_speed / t0_error_as_mm_of_drift)})
                        .change;
  for (int i = 0; i < parameters; ++i) change[i] += step[i];
  fit.t0_ns += step[parameters];
}

/// Fits a candidate's drift times, starting from its helix.
HWY_NOINLINE DriftFit fit_drift(const Tables& tables, Workspace& work, const std::int32_t* tdc,
                                const Candidate& candidate) {
  constexpr int passes = 7;
  constexpr int passes_per_linearisation = 3;
  constexpr float first_width_in_half_cells = 0.33F;
  constexpr float last_width_in_errors = 1.3F;
  constexpr float cooling = 0.55F;
  // Scattering takes a slow track off any helix, by a variance that grows as k² × length³.
  constexpr float scattering = 4e-5F;

  const Sample& sample = candidate.sample;
  Residuals& residuals = work.residuals;
  find_drifts(tables, work.hits, tdc, sample, residuals);
  const float length = std::abs(candidate.last_arc - candidate.first_arc);
  DriftFit fit{.helix = candidate.helix,
               .error = std::sqrt(square(tables.drift_error) +
                                  scattering * square(candidate.helix.k * length) * length)};
  float width = std::max(first_width_in_half_cells * sample.half_cell[sample.count / 2], fit.error);
  Change change{};
  for (int pass = 0; pass < passes; ++pass) {
    if (pass % passes_per_linearisation == 0 && pass < passes - 1) {
      fit.helix.apply(std::exchange(change, {}));
      find_residuals(sample, fit.helix, residuals);
    }
    refine(tables, sample.count, residuals, width, change, fit);
    if (pass > 0) width = std::max(width * cooling, last_width_in_errors * fit.error);
  }
  fit.helix.apply(change);

  Floats squares = 0;
  for (int first = 0; first < sample.count; first += lanes) {
    store(distance_after(residuals, first, change), &residuals.distance[first]);
    const Floats miss = miss_of(residuals, first, fit.t0_ns);
    const LaneBits agreeing =
        lanes_less(magnitude(miss), agreeing_errors * fit.error) & first_lanes(sample.count - first);
    squares += only(agreeing, miss * miss);
    fit.agreeing += std::popcount(agreeing);
  }
  fit.chi2 =
      sum(squares) / (square(fit.error) * static_cast<float>(std::max(fit.agreeing - parameters - 1, 1)));
  return fit;
}

/// The share of a candidate's hits that agree with its fit, beyond the few that any fit can meet.
HWY_INLINE float agreement(const DriftFit& fit, const Candidate& candidate) {
  return static_cast<float>(fit.agreeing - parameters - 2) /
         static_cast<float>(std::max(candidate.sample.count - parameters - 1, 1));
}

/// Gives a candidate its fit to the times. Wrong times, or a wrong relation, leave it with its fit to the
/// wires.
HWY_INLINE void adopt(const DriftFit& fit, Candidate& candidate) {
  constexpr float least_agreement = 0.55F;
  if (!(agreement(fit, candidate) > least_agreement)) return;
  candidate.helix = fit.helix;
  candidate.chi2 = fit.chi2;
  candidate.t0_ns = fit.t0_ns;
  candidate.timed = true;
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
