// Follows a seed from stub to stub, along the track and not by radius, so that a track may turn back.
#if defined(MDCTRIG_TRACKING_FOLLOW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_FOLLOW_INL
#undef MDCTRIG_TRACKING_FOLLOW_INL
#else
#define MDCTRIG_TRACKING_FOLLOW_INL
#endif

#include "mdctrig/tracking/next_stub-inl.hpp"
#include "mdctrig/tracking/seed-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// The arc to a stub that is about `length` from the helix's point.
HWY_INLINE Arc arc_to_stub(const Helix& helix, const Stubs& stubs, int index, float length) {
  const float z = helix.z + helix.tan_lambda * length;
  return helix.arc_to(stubs.x[index] + stubs.gx[index] * z, stubs.y[index] + stubs.gy[index] * z, length);
}

/// Extends a trail at its last pick, where its estimate must be. The trail ends where its score was highest.
HWY_INLINE void extend(const Tables& tables, Workspace& work, Trail& trail) {
  constexpr float deepest_dip_of_score = 2.96F;
  Estimate estimate = trail.estimate;
  float arc = trail.arc;
  float score = trail.score;
  float misfit = trail.misfit;
  int count = trail.count;
  float front = 0;
  std::array<Step, 2> room;
  while (count < Trail::most_picks && score > trail.score - deepest_dip_of_score) {
    const Step* step = best_step(tables, work, estimate, trail.room[count - 1], front, room);
    if (step == nullptr) break;
    learn(*step, estimate);
    front = step->line.mean_arc;
    arc += step->pick.arc;
    score += step->score;
    misfit += step->misfit;
    trail.room[count++] = {step->pick.stub,      step->pick.hits,  arc,
                           step->pick.half_cell, estimate.helix.x, estimate.helix.y};
    work.stubs.worth[step->pick.stub] = never;
    if (score > trail.score) {
      trail.count = count;
      trail.score = score;
      trail.misfit = misfit;
      trail.estimate = estimate;
      trail.arc = arc;
    }
  }
  for (int i = trail.count; i < count; ++i) update_worth(work.stubs, trail.room[i].stub);
}

HWY_INLINE void reverse(Trail& trail) {
  std::ranges::reverse(trail.picks());
  for (Pick& pick : trail.picks()) pick.arc = -pick.arc;
  trail.estimate.reverse();
  trail.arc = -trail.arc;
}

/// Follows a seed inward and then outward. The trail has no pick if the seed's own hits fit no line.
HWY_NOINLINE void follow(const Tables& tables, Workspace& work, int seed, const Helix& line, Origin origin,
                         Trail& trail) {
  Stubs& stubs = work.stubs;
  Estimate start = first_estimate(tables, line, tables.superlayers[stubs.list[seed].superlayer], origin);
  start.reverse();
  trail.count = 0;
  trail.origin = origin;
  trail.score = never;
  Step step;
  if (!try_stub(tables, work, start, seed, step)) return;
  learn(step, trail.estimate);
  const Helix& helix = trail.estimate.helix;
  trail.room[trail.count++] = {step.pick.stub, step.pick.hits, 0, step.pick.half_cell, helix.x, helix.y};
  trail.score = step.score;
  trail.arc = trail.misfit = 0;
  stubs.worth[seed] = never;
  for (const bool outward : {false, true}) {  // A loop, so that `extend` is inlined only once.
    if (outward) {
      reverse(trail);
      trail.estimate.advance(arc_to_stub(helix, stubs, seed, -trail.arc));
      trail.arc = 0;
    }
    extend(tables, work, trail);
  }
  for (const Pick& pick : trail.picks()) update_worth(stubs, pick.stub);
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
