// Splits a candidate in two where its wires show a kink: at a decay in flight, or where a trail has changed
// tracks.
#if defined(MDCTRIG_TRACKING_KINK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_KINK_INL
#undef MDCTRIG_TRACKING_KINK_INL
#else
#define MDCTRIG_TRACKING_KINK_INL
#endif

#include "mdctrig/tracking/candidate-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

inline constexpr float least_part_hits = 14;

using Parts = std::span<Candidate, 2>;

/// Copies a candidate's hits before the arc `cut`, and its hits after that arc, to the two trial candidates.
/// Both keep the whole candidate's helix.
HWY_INLINE Parts cut_in_two(Workspace& work, const Candidate& whole, const PerHit& arcs, float cut) {
  const Parts two = std::span(work.candidates).subspan(work.candidate_count).first<2>();
  for (int side = 0; side < 2; ++side) {
    Candidate& part = two[side];
    static_cast<CandidateFit&>(part) = static_cast<const CandidateFit&>(whole);
    part.sample.count = 0;
    for (int first = 0; first < whole.sample.count; first += lanes) {
      const LaneBits before = lanes_less(load(&arcs[first]), cut);
      append(whole.sample, first, (side == 0 ? before : ~before) & first_lanes(whole.sample.count - first),
             part.sample);
    }
    const int middle = part.sample.count / 2;
    const float moved = part.helix.move_to(part.sample.x[middle], part.sample.y[middle]);
    part.first_arc = (side == 0 ? whole.first_arc : cut) - moved;
    part.last_arc = (side == 0 ? cut : whole.last_arc) - moved;
  }
  return two;
}

HWY_INLINE bool are_long_enough(Parts two) {
  return static_cast<float>(std::min(two[0].sample.count, two[1].sample.count)) >= least_part_hits;
}

/// Puts the two trial candidates in the place of the candidate that they were cut from.
HWY_INLINE void split(Workspace& work, int index, Parts two) {
  const int added = work.candidate_count++;
  work.candidates[index] = two[0];
  work.candidates[added] = two[1];
  work.candidates[added].merged_into = added;
  auto& owners = work.hits.owner;
  std::replace(owners.begin(), owners.begin() + work.hits.count, index + 1, added + 1);
  const Sample& before = work.candidates[index].sample;
  for (const float hit : std::span(before.hit).first(before.count))
    if (std::uint8_t& owner = owners[static_cast<int>(hit)]; owner == added + 1) owner = index + 1;
}

HWY_INLINE bool may_be_split(const Tables& tables, const Workspace& work, const Candidate& candidate) {
  // A long track that starts further out than this share of the chamber's radius is a cosmic ray.
  constexpr float outermost_start = 0.75F;
  return !candidate.joined && !candidate.one_of_turns &&
         static_cast<float>(candidate.sample.count) >= 2 * least_part_hits + 4 &&
         candidate.first_radius < outermost_start * tables.outer_radius &&
         work.candidate_count < tracker_limit::tracks;
}

/// By how much χ² falls if the direction, curvature and dip may jump at the arc `cut`. The residuals must be
/// those of a fit to the wires.
HWY_NOINLINE float kink_gain(const Tables& tables, const Candidate& candidate, const Residuals& residuals,
                             float cut) {
  constexpr float typical_angle = 0.39F;
  constexpr float typical_share_of_curvature = 0.42F;
  constexpr float typical_dip = 0.34F;
  const Sample& sample = candidate.sample;
  NormalEquations<parameters + 3> equations;
  for (int first = 0; first < sample.count; first += lanes) {
    const Floats weight = wire_weights(sample, first);
    const Floats past = larger(load(&residuals.arc[first]) - cut, 0);
    // The series of sin(turn) / k and (1 - cos(turn)) / k², for the turn since the kink.
    const Floats turn2 = past * past * square(candidate.helix.k);
    const Floats forward = past * (1 - turn2 * (1.F / 6 - turn2 * (1.F / 140)));
    const Floats sideways = past * past * (0.5F - turn2 * (1.F / 27));
    const auto [o, a, k, z, t] = slopes_at(residuals, first);
    equations.add({o, a, k, z, t, forward, sideways, z * past}, weight,
                  weight * load(&residuals.distance[first]));
  }
  const auto [o, a, k, z, t] = loose_prior(tables);
  const float typical_curvature = typical_share_of_curvature * (std::abs(candidate.helix.k) + 1e-4F);
  return equations
      .solve({}, {o, a, k, z, t, 1 / square(typical_angle), 1 / square(typical_curvature),
                  1 / square(typical_dip)})
      .gain;
}

HWY_INLINE void split_by_wires(const Tables& tables, Workspace& work, int index) {
  constexpr float suspect_misfit = 8;
  constexpr float least_gain_if_straight = 13.1F;
  constexpr float least_gain_per_turn_squared = 3;
  constexpr float promising_share_of_gain = 0.65F;
  // Places along the track, as shares of its length. The first three show whether the others are worth
  // trying.
  constexpr std::array places{0.5F, 0.3F, 0.7F, 0.1F, 0.9F, 0.2F, 0.4F, 0.6F, 0.8F};

  Candidate& candidate = work.candidates[index];
  if (candidate.misfit < suspect_misfit || !may_be_split(tables, work, candidate)) return;
  fit_wires(tables, candidate.sample, candidate.helix, work.residuals);
  const float length = candidate.last_arc - candidate.first_arc;
  const float least_gain =
      least_gain_if_straight + least_gain_per_turn_squared * square(candidate.helix.k * length);
  float best_gain = 0;
  float best_cut = 0;
  for (int tried = 0; const float place : places) {
    if (tried++ == 3 && best_gain < promising_share_of_gain * least_gain) return;
    const float cut = candidate.first_arc + place * length;
    if (const float gain = kink_gain(tables, candidate, work.residuals, cut); gain > best_gain) {
      best_gain = gain;
      best_cut = cut;
    }
  }
  if (best_gain < least_gain) return;
  const Parts two = cut_in_two(work, candidate, work.residuals.arc, best_cut);
  if (!are_long_enough(two)) return;
  for (Candidate& part : two) part.chi2 = fit_wires(tables, part.sample, part.helix, work.residuals);
  split(work, index, two);
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
