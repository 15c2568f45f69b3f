// Tries an event's seeds in turn, and makes a candidate of each trail that is good enough.
#if defined(MDCTRIG_TRACKING_FIND_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_FIND_INL
#undef MDCTRIG_TRACKING_FIND_INL
#else
#define MDCTRIG_TRACKING_FIND_INL
#endif

#include "mdctrig/tracking/clear_track-inl.hpp"
#include "mdctrig/tracking/merge-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

HWY_INLINE bool starts_innermost(const Stubs& stubs, const Trail& trail) {
  return stubs.list[trail.picks().front().stub].superlayer == 0;
}

HWY_INLINE int free_hits(const Stubs& stubs, const Trail& trail) {
  int count = 0;
  for (const Pick& pick : trail.picks())
    count += std::popcount<unsigned>(pick.hits & stubs.list[pick.stub].free);
  return count;
}

/// The number of layers in which a trail has free hits.
HWY_INLINE int free_layers(const Tables& tables, const Workspace& work, const Trail& trail) {
  std::uint64_t layers = 0;
  for (const Pick& pick : trail.picks()) {
    const Stub& stub = work.stubs.list[pick.stub];
    layers |= std::uint64_t{rows_of(tables, work.hits, stub, pick.hits & stub.free)}
              << tables.superlayers[stub.superlayer].first_layer;
  }
  return std::popcount(layers);
}

/// Whether a trail from the collision point is so good that one from anywhere need not be tried.
HWY_INLINE bool is_complete(const Tables& tables, const Stubs& stubs, const Trail& trail) {
  // These are scores for each layer of the chamber.
  constexpr float from_innermost = 0.296F;
  constexpr float from_further_out = 2.09F;
  return trail.count >= 3 &&
         trail.score > (starts_innermost(stubs, trail) ? from_innermost : from_further_out) *
                           static_cast<float>(tables.layers);
}

/// A seed's best trail, in the place after the trails that wait.
HWY_INLINE Trail& best_trail(const Tables& tables, Workspace& work, int seed) {
  constexpr float cost_of_anywhere = 2.26F;
  const Helix line = seed_line(work, seed);
  Trail& trail = work.trails[work.waiting];
  if (!find_clear_track(tables, work, seed, line, trail)) {
    follow(tables, work, seed, line, Origin::collision, trail);
    if (!is_complete(tables, work.stubs, trail)) {
      Trail& other = work.trails[work.waiting + 1];
      follow(tables, work, seed, line, Origin::anywhere, other);
      other.score -= cost_of_anywhere;
      if (other.score > trail.score) trail = other;
    }
  }
  trail.free_hits = free_hits(work.stubs, trail);
  return trail;
}

/// Whether a trail only picks its way through a crowd: a cluster of background, or the turns of a known
/// curler.
HWY_INLINE bool is_in_a_crowd(const Stubs& stubs, const Trail& trail) {
  constexpr float most_share_on_curlers = 0.64F;
  constexpr float most_left_per_hit = 1.12F;
  constexpr float hits_beyond_doubt = 31;
  float on_curlers = 0;
  float picked = 0;
  float left = 0;
  for (const Pick& pick : trail.picks()) {
    const Stub& stub = stubs.list[pick.stub];
    on_curlers += stub.on_curler ? 1 : 0;
    picked += count_of(stub.free & pick.hits);
    left += count_of(stub.free & ~pick.hits);
  }
  return on_curlers > most_share_on_curlers * static_cast<float>(trail.count) ||
         (picked < hits_beyond_doubt && left > most_left_per_hit * picked);
}

HWY_INLINE bool is_track(const Tables& tables, const Workspace& work, const Trail& trail) {
  // Background seldom gives a stiff track from the collision point, so such a track needs less.
  constexpr float least_score = 23;
  constexpr float least_prompt_score = 11.5F;
  constexpr float least_layers = 10;
  constexpr float least_prompt_layers = 8;
  constexpr float score_beyond_doubt = 98;
  if (trail.count == 0) return false;
  const bool prompt = trail.origin == Origin::collision && starts_innermost(work.stubs, trail) &&
                      !curls(tables, trail.estimate.helix);
  if (!(trail.score > (prompt ? least_prompt_score : least_score) * tables.demand) ||
      is_in_a_crowd(work.stubs, trail))
    return false;
  return trail.score > score_beyond_doubt ||
         static_cast<float>(free_layers(tables, work, trail)) >=
             (prompt ? least_prompt_layers : least_layers) * tables.demand;
}

/// Sets whether the hits of a trail count as tried, and so whether they can seed another trail.
HWY_INLINE void set_tried(const Tables& tables, Workspace& work, const Trail& trail, bool tried) {
  for (const Pick& pick : trail.picks()) {
    Stub& stub = work.stubs.list[pick.stub];
    stub.tried = tried ? stub.tried | pick.hits : stub.tried & ~pick.hits;
    update_seed_rank(tables, work, pick.stub);
  }
}

/// Returns the seed's trail if it can take its hits at once. A weak trail waits until all seeds have been
/// tried, so that it cannot take the hits of a better one.
HWY_INLINE Trail* try_seed(const Tables& tables, Workspace& work, int seed) {
  constexpr float strong_score = 87;
  constexpr float sound_score_per_hit = 1.22F;
  work.steps += 2;
  if (is_isolated(tables, work.stubs, seed)) {
    retire_seed(work.stubs, seed);
    return nullptr;
  }
  Trail& trail = best_trail(tables, work, seed);
  work.stubs.seed_rank[seed] = no_seed;
  const bool good = is_track(tables, work, trail);
  if (good && (trail.score >= strong_score || work.waiting == Workspace::most_waiting)) return &trail;
  retire_seed(work.stubs, seed);
  if (!good) return nullptr;
  ++work.waiting;
  // A sound trail's other stubs would only find it again.
  if (trail.score > sound_score_per_hit * static_cast<float>(trail.free_hits))
    set_tried(tables, work, trail, true);
  return nullptr;
}

/// Takes the best trail out of those that wait, and returns it if it still holds.
HWY_INLINE Trail* try_waiting(const Tables& tables, Workspace& work) {
  constexpr int most_hits_lost = 1;
  constexpr int least_hits_left = 6;
  const std::span waiting = std::span(work.trails).first(work.waiting--);
  Trail& trail = waiting.back();
  if (Trail& best = *std::ranges::max_element(waiting, {}, &Trail::score); &best != &trail)
    std::swap(best, trail);
  if (!is_track(tables, work, trail)) return nullptr;
  const int left = free_hits(work.stubs, trail);
  if (trail.free_hits - left <= most_hits_lost) return &trail;
  // A better track has taken some of the trail's hits, so the rest are followed afresh.
  if (left >= least_hits_left) set_tried(tables, work, trail, false);
  return nullptr;
}

/// False if the event is past a limit.
HWY_NOINLINE bool find_candidates(const Tables& tables, Workspace& work) {
  work.candidate_count = work.waiting = work.steps = 0;
  while (work.steps <= tracker_limit::steps) {
    const int seed = next_seed(work.stubs);
    if (seed < 0 && work.waiting == 0) return true;
    Trail* const trail = seed >= 0 ? try_seed(tables, work, seed) : try_waiting(tables, work);
    if (trail == nullptr) continue;
    if (work.candidate_count == tracker_limit::tracks) return false;
    add_candidate(tables, work, *trail);
    merge_last_candidate(tables, work);
  }
  return false;
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
