// A short cut for the commonest track: one from near the collision point that leaves the chamber, with little
// else close to it.
//
// Following takes a step at a time, and each step waits for the last. Here the stubs near the seed's circle
// share one vector, as points. They are linearised once, and each stub that is taken updates the predictions
// for all the others. Hits are looked at only at the end, and a track with anything unclear about it is left
// to be followed.
#if defined(MDCTRIG_TRACKING_CLEAR_TRACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_CLEAR_TRACK_INL
#undef MDCTRIG_TRACKING_CLEAR_TRACK_INL
#else
#define MDCTRIG_TRACKING_CLEAR_TRACK_INL
#endif

#include "mdctrig/tracking/line_fit-inl.hpp"
#include "mdctrig/tracking/sample-inl.hpp"
#include "mdctrig/tracking/seed-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// Makes a sample whose "hits" are the stubs near a helix from the origin. False if they are more than
/// `lanes`.
HWY_INLINE bool gather_stubs(const Tables& tables, const Stubs& stubs, const Helix& h, Sample& near) {
  constexpr float road_in_outer_radii = 0.089F;
  near.count = 0;
  for (int first = 0; first < stubs.count; first += lanes) {
    const Floats x = load(&stubs.x[first]);
    const Floats y = load(&stubs.y[first]);
    const Floats distance = y * h.ux - x * h.uy - (x * x + y * y) * (h.k / 2);
    const LaneBits which = lanes_less(magnitude(distance), road_in_outer_radii * tables.outer_radius) &
                           lanes_less(0, x * h.ux + y * h.uy) & first_lanes(stubs.count - first);
    store_only(which, counting_from(first), &near.hit[near.count]);
    append_lines(stubs, first, which, near);
    if (near.count > lanes) return false;
  }
  pad(near);
  return true;
}

/// The variances of the parameters at the collision point, given a seed at this radius.
HWY_INLINE Change prior_at_collision(float seed_radius) {
  constexpr float d0_error_mm = 7.4F;
  constexpr float seed_angle_error = 0.23F;
  constexpr float z0_error_mm = 55;
  constexpr float dip_variance = 1.02F;
  return {square(d0_error_mm), 0.1F, square(seed_angle_error / seed_radius), square(z0_error_mm),
          dip_variance};
}

/// Takes the seed, and then the likeliest stub of each other superlayer, and refits the helix. The
/// workspace's residuals must be those of `near`. Returns the lanes that were taken, and adds their χ² to
/// `misfit`.
HWY_INLINE LaneBits choose_stubs(const Workspace& work, const Sample& near, int seed, const Change& prior,
                                 Helix& helix, float& misfit) {
  constexpr float worth_cap = 23.8F;
  constexpr float chi2_cost = 0.255F;
  constexpr float variance_cost = 0.98F;
  constexpr float least_score = -1;
  constexpr float least_variance = 0.01F;

  std::array<float, lanes> superlayers{}, noises{}, worths;
  worths.fill(never);
  int lane = 0;
  for (int i = 0; i < near.count; ++i) {
    const auto index = static_cast<int>(near.hit[i]);
    superlayers[i] = work.stubs.list[index].superlayer;
    noises[i] = work.stubs.variance[index];
    worths[i] = work.stubs.worth[index];
    lane = index == seed ? i : lane;
  }
  const Residuals& residuals = work.residuals;
  const auto slopes = slopes_at(residuals, 0);
  const Floats superlayer = load(superlayers.data());
  Floats worth = smaller(load(worths.data()), worth_cap);
  // For each stub: its distance from the helix so far, the variance of that distance, and its covariance with
  // each parameter.
  Floats distance = load(residuals.distance.data());
  Floats variance = load(noises.data()) + least_variance;
  std::array<Floats, parameters> covariances;
#pragma GCC unroll 5
  for (int p = 0; p < parameters; ++p) {
    covariances[p] = slopes[p] * prior[p];
    variance += covariances[p] * slopes[p];
  }

  Change change{};
  LaneBits taken = 0;
  for (;;) {
    taken |= 1 << lane;
    const float weight = 1 / lane_of(variance, lane);
    const float pull = lane_of(distance, lane) * weight;
    misfit += pull * lane_of(distance, lane);
    Floats shared = 0;
#pragma GCC unroll 5
    for (int p = 0; p < parameters; ++p) shared += covariances[p] * residuals.slopes[p][lane];
    const Floats gain = shared * weight;
    distance = distance - shared * pull;
    variance = larger(variance - shared * gain, least_variance);
#pragma GCC unroll 5
    for (int p = 0; p < parameters; ++p) {
      const float own = lane_of(covariances[p], lane);
      change[p] += own * pull;
      covariances[p] = covariances[p] - gain * own;
    }
    worth = if_less(magnitude(superlayer - superlayers[lane]), 0.5F, never, worth);
    const float best = largest(with_indices(
        worth - distance * distance / variance * chi2_cost - rough_log(variance) * variance_cost, 0));
    if (!(best > least_score)) break;
    lane = index_in(best);
  }
  helix.apply(change);
  return taken;
}

/// The layers that a helix from near the origin passes before it leaves the chamber.
HWY_INLINE int layers_passed(const Tables& tables, const Helix& helix) {
  int layers = 0;
  for (const SuperlayerShape& shape : tables.superlayers) {
    const float z = helix.z + helix.tan_lambda * shape.radius * (1 + square(shape.radius * helix.k) / 20);
    layers += std::abs(z - shape.z_middle) < shape.half_length ? shape.rows : 0;
  }
  return layers;
}

/// Makes a trail of the hits that the taken stubs have along the helix. False if the hits leave any doubt.
HWY_INLINE bool pick_hits(const Tables& tables, Workspace& work, const Sample& near, LaneBits taken,
                          const Helix& helix, Trail& trail) {
  constexpr float road_in_half_cells = 1.26F;
  constexpr float cost_of_parameters = 18.9F;
  constexpr float least_hits = 13;
  constexpr float least_hits_per_layer = 0.873F;
  constexpr float most_left_per_hit = 0.129F;
  constexpr float least_score_per_hit = 1.69F;

  const Residuals& residuals = work.residuals;
  find_residuals(near, helix, work.residuals);
  trail.count = 0;
  Floats chi2 = 0;
  float worth = 0;
  float picked = 0;
  float left = 0;
  for (; taken != 0; taken &= taken - 1) {
    const int lane = std::countr_zero(taken);
    const auto index = static_cast<int>(near.hit[lane]);
    const Stub& stub = work.stubs.list[index];
    const float arc = residuals.arc[lane];
    const float forward = residuals.slopes[angle][lane];
    Helix there = helix;
    there.advance(
        {arc, residuals.slopes[offset][lane], helix.k * forward, forward, residuals.slopes[curvature][lane]});
    const StubView view = view_stub(tables, work, index, there);
    const LaneBits hits =
        lanes_less(magnitude(view.distance), road_in_half_cells * view.half_cell) & first_lanes(stub.size);
    trail.room[trail.count] = {static_cast<std::uint16_t>(index),
                               static_cast<std::uint16_t>(hits),
                               arc,
                               view.half_cell,
                               there.x,
                               there.y};
    trail.count += hits != 0 ? 1 : 0;
    chi2 += only(hits, view.distance * view.distance * (1 / square(wire_error * view.half_cell)));
    worth += worth_of(hits, stub.free);
    picked += count_of(hits & stub.free);
    left += count_of(stub.free & ~hits);
  }
  const float score = worth - sum(chi2) / 2;
  trail.score = score - cost_of_parameters;
  trail.origin = Origin::collision;
  trail.estimate.helix = helix;
  trail.arc = 0;
  return picked >
             std::max(least_hits_per_layer * static_cast<float>(layers_passed(tables, helix)), least_hits) &&
         left < most_left_per_hit * picked && score > least_score_per_hit * picked;
}

/// True if the seed's track is so clear that following it could do no better. The trail's estimate then has
/// only a helix.
HWY_NOINLINE bool find_clear_track(const Tables& tables, Workspace& work, int seed, const Helix& line,
                                   Trail& trail) {
  constexpr float most_misfit = 6.5F;
  // A track from the collision point just reaches the outer radius if this product is 2.
  const auto leaves_chamber = [&](const Helix& helix) {
    return std::abs(helix.k) * tables.outer_radius < 1.9F;
  };
  Helix helix = from_origin(line);
  Sample& near = work.candidates[work.candidate_count].sample;
  if (!leaves_chamber(helix) || !gather_stubs(tables, work.stubs, helix, near) || near.count < 2)
    return false;
  find_residuals(near, helix, work.residuals);
  const Change prior = prior_at_collision(tables.superlayers[work.stubs.list[seed].superlayer].radius);
  trail.misfit = 0;
  const LaneBits taken = choose_stubs(work, near, seed, prior, helix, trail.misfit);
  return leaves_chamber(helix) && trail.misfit < most_misfit &&
         pick_hits(tables, work, near, taken, helix, trail);
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
