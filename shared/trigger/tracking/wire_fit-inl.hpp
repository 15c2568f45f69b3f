// The least-squares fit of a helix to a track's wires.
#if defined(MDCTRIG_TRACKING_WIRE_FIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_WIRE_FIT_INL
#undef MDCTRIG_TRACKING_WIRE_FIT_INL
#else
#define MDCTRIG_TRACKING_WIRE_FIT_INL
#endif

#include "mdctrig/tracking/line_fit-inl.hpp"
#include "mdctrig/tracking/normal_equations-inl.hpp"
#include "mdctrig/tracking/sample-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// For each parameter, one over the variance of a prior. The prior only decides what the hits leave open,
/// such as z without stereo layers, or the curvature without a field.
HWY_INLINE Change loose_prior(const Tables& tables) {
  constexpr float lowest_pt_mev = 30;
  return {1e-4F, 1, 1 / (square(tables.bending / lowest_pt_mev) + 1e-14F), 1 / square(tables.outer_radius),
          0.5F};
}

HWY_INLINE Floats wire_weights(const Sample& sample, int first) {
  const Floats error = load(&sample.half_cell[first]) * wire_error;
  return only(first_lanes(sample.count - first), 1 / (error * error));
}

/// Takes one Gauss-Newton step. Returns χ² for each degree of freedom, and leaves the new distances in
/// `residuals`.
HWY_NOINLINE float fit_wires(const Tables& tables, const Sample& sample, Helix& helix, Residuals& residuals) {
  find_residuals(sample, helix, residuals);
  NormalEquations<parameters> equations;
  for (int first = 0; first < sample.count; first += lanes) {
    const Floats weight = wire_weights(sample, first);
    equations.add(slopes_at(residuals, first), weight, weight * load(&residuals.distance[first]));
  }
  const Change change =
      equations.solve({0, 0, -helix.k, -helix.z, -helix.tan_lambda}, loose_prior(tables)).change;
  helix.apply(change);
  Floats chi2 = 0;
  for (int first = 0; first < sample.count; first += lanes) {
    const Floats distance = distance_after(residuals, first, change);
    store(distance, &residuals.distance[first]);
    chi2 += wire_weights(sample, first) * distance * distance;
  }
  return sum(chi2) / static_cast<float>(std::max(sample.count - parameters, 1));
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
