// Makes a candidate of a trail.
#if defined(MDCTRIG_TRACKING_CANDIDATE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_CANDIDATE_INL
#undef MDCTRIG_TRACKING_CANDIDATE_INL
#else
#define MDCTRIG_TRACKING_CANDIDATE_INL
#endif

#include "mdctrig/tracking/follow-inl.hpp"
#include "mdctrig/tracking/wire_fit-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// The helix at its closest approach to the beam.
HWY_INLINE Helix at_beam(const Candidate& candidate) {
  Helix helix = candidate.helix;
  helix.move_to(0, 0, candidate.first_arc);
  return helix;
}

/// Whether a helix's point is within `d0_mm` of the beam and `z0_mm` of the collision point.
HWY_INLINE bool is_near_collision(const Helix& helix, float d0_mm, float z0_mm) {
  return square(helix.x) + square(helix.y) < square(d0_mm) && std::abs(helix.z) < z0_mm;
}

/// The candidate that this one has been merged into, perhaps by way of others.
HWY_INLINE int root_of(const Workspace& work, int candidate) {
  while (work.candidates[candidate].merged_into != candidate)
    candidate = work.candidates[candidate].merged_into;
  return candidate;
}

HWY_INLINE float turn_of(const Trail& trail) {
  return std::abs((trail.picks().back().arc - trail.picks().front().arc) * trail.estimate.helix.k);
}

/// Turns a trail to the direction of flight, which is taken to lead away from the end that is nearer to the
/// beam. A curler's ends may both be near the beam, so its z counts too.
HWY_INLINE void orient(Trail& trail) {
  constexpr float turn_of_curler = 2;
  const Helix& helix = trail.estimate.helix;
  const auto remoteness = [&](const Pick& pick) {
    const float z = turn_of(trail) > turn_of_curler ? helix.z + helix.tan_lambda * (pick.arc - trail.arc) : 0;
    return square(pick.x) + square(pick.y) + square(z);
  };
  if (remoteness(trail.picks().back()) < remoteness(trail.picks().front())) reverse(trail);
}

/// Fills a sample with the hits of a trail's first picks, and returns those picks.
HWY_INLINE std::span<const Pick> gather_sample(const Workspace& work, const Trail& trail, Sample& sample) {
  constexpr float longest_turn = 3.4F;
  const std::span picks = trail.picks();
  sample.count = 0;
  std::size_t count = 0;
  do {
    const Pick& pick = picks[count++];
    const int first = work.stubs.list[pick.stub].first;
    store(pick.half_cell, &sample.half_cell[sample.count]);
    store_only(pick.hits, counting_from(first), &sample.hit[sample.count]);
    append_lines(work.hits, first, pick.hits, sample);
  } while (count < picks.size() && sample.count + lanes <= most_fit_hits &&
           std::abs((picks[count].arc - picks[0].arc) * trail.estimate.helix.k) < longest_turn);
  pad(sample);
  return picks.first(count);
}

/// Gives a trail's free hits to a new candidate, and fits the candidate to its wires.
HWY_NOINLINE void add_candidate(const Tables& tables, Workspace& work, Trail& trail) {
  orient(trail);
  const int index = work.candidate_count++;
  Candidate& candidate = work.candidates[index];
  const std::span fitted = gather_sample(work, trail, candidate.sample);
  for (const Pick& pick : trail.picks()) {
    give(work.stubs.list[pick.stub], pick.hits, index, work.hits);
    update_worth(work.stubs, pick.stub);
    update_seed_rank(tables, work, pick.stub);
  }
  const Pick& middle = fitted[fitted.size() / 2];
  Helix helix = trail.estimate.helix;
  helix.advance(arc_to_stub(helix, work.stubs, middle.stub, middle.arc - trail.arc));
  const float chi2 = fit_wires(tables, candidate.sample, helix, work.residuals);
  static_cast<CandidateFit&>(candidate) = {
      .helix = helix,
      .chi2 = chi2,
      .score = trail.score,
      .misfit = trail.misfit,
      .first_arc = fitted.front().arc - middle.arc,
      .last_arc = fitted.back().arc - middle.arc,
      .turn = turn_of(trail),
      .first_radius = std::sqrt(square(fitted.front().x) + square(fitted.front().y)),
      .merged_into = index};
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
