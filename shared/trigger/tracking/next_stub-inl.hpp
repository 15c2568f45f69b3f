// Chooses the stub that a trail goes to next. A cheap estimate ranks all the stubs ahead, and only the best
// are tried.
#if defined(MDCTRIG_TRACKING_NEXT_STUB_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_NEXT_STUB_INL
#undef MDCTRIG_TRACKING_NEXT_STUB_INL
#else
#define MDCTRIG_TRACKING_NEXT_STUB_INL
#endif

#include "mdctrig/tracking/step-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// A step's value is its score, up to this cap, less a cost for its length. So of two good stubs the nearer
/// wins, and the other is not skipped.
inline constexpr float step_score_cap = 4.7F;
inline constexpr float cost_per_mm = 0.042F;

struct StubRange {
  int begin;
  int end;
};

/// The stubs of the superlayers that a step from a pick can reach.
HWY_INLINE StubRange stubs_ahead(const Tables& tables, const Stubs& stubs, const Pick& pick,
                                 const Helix& helix) {
  // A track cannot turn back within a step if the cosine of its angle to the radius is above this.
  constexpr float steep = 0.81F;
  const int superlayer = stubs.list[pick.stub].superlayer;
  const float outward = helix.along(helix.x, helix.y) / tables.superlayers[superlayer].radius;
  const int down = outward < steep ? tables.reach_superlayers : 0;
  const int up = outward > -steep ? tables.reach_superlayers : 0;
  return {stubs.begin[std::max(superlayer - down, 0)],
          stubs.begin[std::min<int>(superlayer + up + 1, tables.superlayers.size())]};
}

/// Gives each stub its promise, which is roughly the highest value that a step to it can have. Returns the
/// highest promise, with its stub's index.
HWY_INLINE float rank_stubs(const Tables& tables, Stubs& stubs, StubRange range, const Estimate& e) {
  constexpr float optimism = 1.11F;
  // These two are shares of the tables' reach.
  constexpr float furthest_ahead = 0.91F;
  constexpr float furthest_behind = 0.147F;
  const Helix& h = e.helix;
  Floats best = never;
  for (int first = range.begin; first < range.end; first += lanes) {
    // The stub is `l` ahead and `distance` to the side of the track, and `variance` is the prediction's
    // there.
    const Floats gx = load(&stubs.gx[first]);
    const Floats gy = load(&stubs.gy[first]);
    const Floats dx = load(&stubs.x[first]) + gx * h.z - h.x;
    const Floats dy = load(&stubs.y[first]) + gy * h.z - h.y;
    const Floats l = dx * h.ux + dy * h.uy;
    const Floats range2 = dx * dx + dy * dy;
    const Floats shift = gy * h.ux - gx * h.uy - (gx * h.ux + gy * h.uy) * (l * h.k);
    const Floats distance = dy * h.ux - dx * h.uy + shift * l * h.tan_lambda - range2 * (h.k / 2);
    const Floats variance = e.oo + 4 + l * (2 * e.oa + l * (e.aa + e.ok + l * (e.ak + l * (e.kk / 4)))) +
                            shift * (shift * (e.zz + l * (2 * e.zt + l * e.tt)) -
                                     (2 * e.oz + l * (2 * (e.az + e.ot) + l * (2 * e.at + e.kz))));
    const Floats beyond = larger(magnitude(distance) - load(&stubs.extent[first]), 0);
    Floats promise =
        smaller(load(&stubs.worth[first]) * optimism - beyond * beyond / (2 * larger(variance, 1)),
                step_score_cap) -
        root(range2) * cost_per_mm;
    promise = if_less(range2, square(tables.reach * furthest_ahead), promise, never);
    promise = if_less(tables.reach * -furthest_behind, l, promise, never);
    promise = with_indices(promise + only(~first_lanes(range.end - first), never), first);
    store(promise, &stubs.promise[first]);
    best = larger(best, promise);
  }
  return largest(best);
}

/// The highest promise below `last`.
HWY_INLINE float next_promise(const Stubs& stubs, StubRange range, float last) {
  Floats best = never;
  for (int first = range.begin; first < range.end; first += lanes) {
    const Floats promise = load(&stubs.promise[first]);
    best = larger(best, if_less(promise, last, promise, never));
  }
  return largest(best);
}

/// What a step loses for the cells that it crosses without finding hits. `length` is from the middle of the
/// last pick's hits to the middle of the step's.
HWY_INLINE float gap_cost(const Step& step, const Pick& last, float length) {
  constexpr float missing_hit_cost = 1.87F;
  constexpr float free_missing_hits = 2.09F;
  const float missing = length * step.hits_per_mm - (count_of(last.hits) + count_of(step.pick.hits)) / 2;
  return missing_hit_cost * std::max(missing - free_missing_hits, 0.F);
}

/// The best step from an estimate at the pick `last`, in one of the two places of `room`, or null. The middle
/// of that pick's hits is `front` ahead of the estimate's point.
HWY_INLINE const Step* best_step(const Tables& tables, Workspace& work, const Estimate& estimate,
                                 const Pick& last, float front, std::array<Step, 2>& room) {
  constexpr int most_trials = 4;
  constexpr float greatest_cost = 11.1F;
  constexpr float greatest_loss_of_score = 2.85F;
  constexpr float least_improvement = 0.81F;
  const Step* best = nullptr;
  float to_beat = -greatest_cost;
  const StubRange range = stubs_ahead(tables, work.stubs, last, estimate.helix);
  int trials = 0;
  float promise = rank_stubs(tables, work.stubs, range, estimate);
  while (promise > to_beat && trials++ < most_trials) {
    Step& step = room[best == room.data() ? 1 : 0];
    const bool fits = try_stub(tables, work, estimate, index_in(promise), step);
    promise = next_promise(work.stubs, range, promise);
    if (!fits) continue;
    step.score -= gap_cost(step, last, step.pick.arc + step.line.mean_arc - front);
    const float value = std::min(step.score, step_score_cap) - std::abs(step.pick.arc) * cost_per_mm;
    if (value > to_beat && step.score > -greatest_loss_of_score) {
      to_beat = value + least_improvement;
      best = &step;
    }
  }
  work.steps += trials + 1;
  return best;
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
