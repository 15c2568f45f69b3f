// What drift times add to the candidates: precise parameters, and the means to tell a kink or a chance
// alignment from a track.
#if defined(MDCTRIG_TRACKING_TIMING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_TIMING_INL
#undef MDCTRIG_TRACKING_TIMING_INL
#else
#define MDCTRIG_TRACKING_TIMING_INL
#endif

#include "mdctrig/tracking/curler-inl.hpp"
#include "mdctrig/tracking/drift_fit-inl.hpp"
#include "mdctrig/tracking/kink-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// Adds `vote` for each of `count` hits whose time agrees with the helix of `residuals`.
HWY_INLINE void add_votes(const Residuals& residuals, int count, const DriftFit& fit, float vote,
                          PerHit& votes) {
  for (int first = 0; first < count; first += lanes)
    store(load(&votes[first]) +
              if_less(magnitude(miss_of(residuals, first, fit.t0_ns)), agreeing_errors * fit.error, vote, 0),
          &votes[first]);
}

struct Cut {
  float arc;
  float sum;
};

/// The hit from which on the votes, each with `bias` added, have their greatest sum. `sense` is 1 to sum
/// towards the track's end, and -1 towards its start.
HWY_INLINE Cut best_cut(const PerHit& arcs, int count, const PerHit& votes, float bias, float sense) {
  Cut best{0, never};
  for (int first = 0; first < count; first += lanes) {
    const Floats cuts = load(&arcs[first]) * sense;
    Floats sums = only(~first_lanes(count - first), never);
    for (int i = 0; i < count; ++i) sums += if_less(arcs[i] * sense, cuts, 0, votes[i] + bias);
    if (const float most = largest(with_indices(sums, first)); most > best.sum)
      best = {arcs[index_in(most)], most};
  }
  return best;
}

using PartFits = std::array<DriftFit, 2>;

/// Whether the two parts' fits are much better than the whole candidate's.
HWY_INLINE bool fit_far_better(Parts two, const PartFits& fits, const DriftFit& whole) {
  constexpr float least_hits_gained = 4.7F;
  constexpr float least_share_gained = 0.051F;
  constexpr float least_agreement = 0.258F;
  const auto hits = static_cast<float>(two[0].sample.count + two[1].sample.count);
  return static_cast<float>(fits[0].agreeing + fits[1].agreeing - whole.agreeing) >=
             least_share_gained * hits + least_hits_gained &&
         std::min(agreement(fits[0], two[0]), agreement(fits[1], two[1])) >= least_agreement;
}

/// Whether two helices at one point differ by more than scattering and slowing explain.
HWY_INLINE bool is_kink(const Helix& before, const Helix& after) {
  // Each difference is weighed as an angle.
  constexpr float angle_per_dip = 0.163F;
  constexpr float angle_per_curvature = 145;
  constexpr float least_angle = 0.0143F;
  constexpr float scattering_per_curvature = 27;
  return square(before.left(after.ux, after.uy)) +
             square(angle_per_dip * (before.tan_lambda - after.tan_lambda)) +
             square(angle_per_curvature * (before.k - after.k)) >=
         square(least_angle) + square(scattering_per_curvature * before.k);
}

/// The arc at which a candidate's hits stop agreeing with the first of two fits, and start to agree with the
/// second.
HWY_INLINE float place_of_kink(const Tables& tables, Workspace& work, const std::int32_t* tdc,
                               const Sample& sample, const PerHit& arcs, const PartFits& fits) {
  find_drifts(tables, work.hits, tdc, sample, work.residuals);
  PerHit votes{};
  for (int side = 0; side < 2; ++side) {
    find_residuals(sample, fits[side].helix, work.residuals);
    add_votes(work.residuals, sample.count, fits[side], side == 0 ? -1 : 1, votes);
  }
  // The hits near a kink agree with both fits, so many cuts tie. A small bias finds the first and the last of
  // those cuts.
  return (best_cut(arcs, sample.count, votes, 0.01F, 1).arc +
          best_cut(arcs, sample.count, votes, -0.01F, 1).arc) /
         2;
}

/// Splits a candidate if its two parts fit the times well, each with a helix of its own. This finds far
/// smaller kinks than the wires do.
HWY_NOINLINE bool split_by_times(const Tables& tables, Workspace& work, const std::int32_t* tdc, int index,
                                 const DriftFit& whole) {
  constexpr float usual_share_disagreeing = 0.32F;
  const Candidate& candidate = work.candidates[index];
  const int count = candidate.sample.count;
  find_drifts(tables, work.hits, tdc, candidate.sample, work.residuals);
  find_residuals(candidate.sample, whole.helix, work.residuals);
  const PerHit arcs = work.residuals.arc;
  // The whole fit has settled either on one part, so that the other part's hits disagree, or on neither.
  PerHit votes{};
  add_votes(work.residuals, count, whole, -1, votes);
  const Cut tail = best_cut(arcs, count, votes, 1 - usual_share_disagreeing, 1);
  const Cut head = best_cut(arcs, count, votes, 1 - usual_share_disagreeing, -1);
  for (const float cut :
       {tail.sum > head.sum ? tail.arc : head.arc + 0.1F, (candidate.first_arc + candidate.last_arc) / 2}) {
    Parts two = cut_in_two(work, candidate, arcs, cut);
    if (!are_long_enough(two)) continue;
    PartFits fits{fit_drift(tables, work, tdc, two[0]), fit_drift(tables, work, tdc, two[1])};
    for (DriftFit& fit : fits) fit.helix.move_to(candidate.helix.x, candidate.helix.y);
    if (!fit_far_better(two, fits, whole) || !is_kink(fits[0].helix, fits[1].helix)) continue;

    two = cut_in_two(work, candidate, arcs, place_of_kink(tables, work, tdc, candidate.sample, arcs, fits));
    if (!are_long_enough(two)) return false;
    for (int side = 0; side < 2; ++side) {
      Candidate& part = two[side];
      fits[side].helix.move_to(part.helix.x, part.helix.y);
      part.helix = fits[side].helix;
      adopt(fit_drift(tables, work, tdc, part), part);
    }
    split(work, index, two);
    return true;
  }
  return false;
}

/// Whether a poor fit to the times is worth a search for a kink. Decays are sought only on tracks from near
/// the collision.
HWY_INLINE bool may_have_kink(const Candidate& candidate, float agreeing_share) {
  constexpr float good_agreement = 0.81F;
  constexpr float least_score = 77;
  constexpr float furthest_d0_mm = 137;
  constexpr float furthest_z0_mm = 249;
  return agreeing_share < good_agreement && candidate.score > least_score &&
         is_near_collision(at_beam(candidate), furthest_d0_mm, furthest_z0_mm);
}

/// Whether a candidate's times are so poor that it is a chance alignment, or a mixture of a curler's turns.
HWY_INLINE bool is_refuted(const Candidate& candidate, float agreeing_share) {
  constexpr float weak_score = 43;
  constexpr float least_share_if_weak = 0.23F;
  constexpr float curled_turn = 0.39F;
  constexpr float weak_score_if_curled = 330;
  constexpr float least_share_if_curled = 0.269F;
  return (candidate.score < weak_score && agreeing_share < least_share_if_weak) ||
         (candidate.turn > curled_turn && candidate.score < weak_score_if_curled &&
          agreeing_share < least_share_if_curled);
}

/// Of a wire's several hits, the earliest is the one from the track's closest approach.
HWY_INLINE void prefer_earliest_hits(const Tables& tables, Workspace& work,
                                     std::span<const std::int32_t> tdc) {
  if (std::ssize(tdc) == work.hits.count) return;
  const bool tdc_rises = tables.drift.front().steps_per_tdc > 0;
  for (int hit = 0; hit < std::ssize(tdc); ++hit) {
    std::uint16_t& chosen = work.hits.input[work.places[hit]];
    if (tdc_rises ? tdc[hit] < tdc[chosen] : tdc[hit] > tdc[chosen]) chosen = hit;
  }
}

/// Whether a fit shows that the relation suits the event. A curler's scattering would hide a wrong relation.
HWY_INLINE bool confirms_relation(const Tables& tables, const Candidate& candidate, const DriftFit& fit) {
  constexpr int least_hits = 20;
  constexpr float least_agreement = 0.75F;
  constexpr float most_chi2 = 1.5F;
  constexpr float furthest_t0_as_mm_of_drift = 1.2F;
  return candidate.sample.count >= least_hits &&
         std::abs(fit.t0_ns) * tables.drift_speed < furthest_t0_as_mm_of_drift &&
         !curls(tables, candidate.helix) && agreement(fit, candidate) > least_agreement &&
         fit.chi2 < most_chi2;
}

/// Times split and refute candidates only in an event that confirms the relation, so that a wrong one does no
/// harm.
HWY_NOINLINE void use_times(const Tables& tables, Workspace& work, std::span<const std::int32_t> tdc) {
  prefer_earliest_hits(tables, work, tdc);
  const int count = work.candidate_count;
  std::array<DriftFit, tracker_limit::tracks> fits;
  bool confirmed = false;
  for (int i = 0; i < count; ++i) {
    if (work.candidates[i].merged_into != i) continue;
    fits[i] = fit_drift(tables, work, tdc.data(), work.candidates[i]);
    confirmed |= confirms_relation(tables, work.candidates[i], fits[i]);
  }
  for (int i = 0; i < count; ++i) {
    Candidate& candidate = work.candidates[i];
    if (candidate.merged_into != i) continue;
    const float share = agreement(fits[i], candidate);
    if (confirmed && may_have_kink(candidate, share) && may_be_split(tables, work, candidate) &&
        split_by_times(tables, work, tdc.data(), i, fits[i]))
      continue;
    candidate.refuted = confirmed && is_refuted(candidate, share);
    adopt(fits[i], candidate);
  }
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
