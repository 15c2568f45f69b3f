// Merges candidates that are pieces of one track: a cosmic ray's halves, the parts of a broken trail, or a
// curler's turns.
#if defined(MDCTRIG_TRACKING_MERGE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_MERGE_INL
#undef MDCTRIG_TRACKING_MERGE_INL
#else
#define MDCTRIG_TRACKING_MERGE_INL
#endif

#include <optional>

#include "mdctrig/tracking/curler-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// The circle that comes nearest to touching two helices at their points.
struct Bridge {
  float chord;
  float k;
  bool opposite;  ///< Whether the helices point opposite ways along it.
};

/// Empty unless the candidates' directions and curvatures roughly agree with the bridge.
HWY_INLINE std::optional<Bridge> bridge_between(const Candidate& a, const Candidate& b) {
  constexpr float angles_apart = 0.36F;
  constexpr float offsets_apart_mm = 30;
  constexpr float sagitta_scale_mm = 85;
  constexpr float stub_length_mm = 60;
  constexpr float share_of_curvature = 0.3F;
  const Helix& p = a.helix;
  const Helix& q = b.helix;
  const float dx = q.x - p.x;
  const float dy = q.y - p.y;
  const float chord = std::sqrt(dx * dx + dy * dy) + 1;
  const float sense = p.along(dx, dy) * q.along(dx, dy) < 0 ? -1 : 1;
  // A circle makes equal angles with a chord at both its ends.
  if (std::abs(p.left(dx, dy) + sense * q.left(dx, dy)) > angles_apart * chord + offsets_apart_mm)
    return std::nullopt;
  const float k = (p.left(dx, dy) - sense * q.left(dx, dy)) / (chord * chord);
  const auto tolerance = [&](const Candidate& piece) {
    return sagitta_scale_mm / square(piece.last_arc - piece.first_arc + stub_length_mm) +
           share_of_curvature * std::abs(k);
  };
  if (std::abs(k - p.k) > tolerance(a) || std::abs(k - sense * q.k) > tolerance(b)) return std::nullopt;
  return Bridge{chord, k, sense < 0};
}

/// By how much χ² may rise when two candidates are fitted as one.
HWY_INLINE float allowed_rise(const Tables& tables, const Candidate& a, const Candidate& b,
                              const Bridge& bridge) {
  constexpr float usual_rise = 7.3F;
  constexpr float rise_per_turn_squared = 4.1F;
  // A cosmic ray runs along the layers in the middle of its way, where its wires' errors are far from
  // independent.
  constexpr float rise_for_cosmic_ray = 40;
  constexpr float prompt_d0_mm = 34;
  constexpr float prompt_z0_mm = 330;
  const auto may_be_cosmic = [&](const Candidate& half) {
    return !curls(tables, half.helix) && !is_near_collision(at_beam(half), prompt_d0_mm, prompt_z0_mm);
  };
  return (bridge.opposite && may_be_cosmic(a) && may_be_cosmic(b) ? rise_for_cosmic_ray : usual_rise) +
         rise_per_turn_squared * square(bridge.k * bridge.chord);
}

/// Refits `a` with the hits of `b` too, if one helix passes through both.
HWY_NOINLINE bool join(const Tables& tables, Workspace& work, Candidate& a, const Candidate& b,
                       const Bridge& bridge) {
  Sample& both = work.candidates[work.candidate_count].sample;
  both.count = 0;
  for (const Sample* sample : {&std::as_const(a).sample, &b.sample})
    for (int first = 0; first < sample->count; first += lanes)
      append(*sample, first, first_lanes(sample->count - first), both);
  Helix helix = a.helix;
  helix.move_to((a.helix.x + b.helix.x) / 2, (a.helix.y + b.helix.y) / 2);
  float chi2 = 0;
  for (int pass = 0; pass < 3; ++pass) chi2 = fit_wires(tables, both, helix, work.residuals);
  const auto whole = [](float per_freedom, const Sample& sample) {
    return per_freedom * static_cast<float>(sample.count - parameters);
  };
  if (!(whole(chi2, both) - whole(a.chi2, a.sample) - whole(b.chi2, b.sample) <
        allowed_rise(tables, a, b, bridge)))
    return false;

  // Two tracks that leave a collision back to back lie on one helix too.
  constexpr float collision_d0_mm = 25.7F;
  constexpr float collision_z0_mm = 177;
  const auto [first_arc, last_arc] = std::ranges::minmax(std::span(work.residuals.arc).first(both.count));
  Helix beam = helix;
  const float beam_arc = beam.move_to(0, 0);
  if (first_arc < beam_arc && beam_arc < last_arc &&
      is_near_collision(beam, collision_d0_mm, collision_z0_mm))
    return false;

  a.sample = both;
  a.helix = helix;
  a.chi2 = chi2;
  a.joined = true;
  a.score += b.score;
  a.first_arc = first_arc;
  a.last_arc = last_arc;
  return true;
}

/// Merges the newest candidate with the earlier ones that are of the same track.
HWY_INLINE void merge_last_candidate(const Tables& tables, Workspace& work) {
  auto& candidates = work.candidates;
  const int last = work.candidate_count - 1;
  for (int earlier = 0; earlier < last; ++earlier) {
    const int a = root_of(work, earlier);
    const int b = root_of(work, last);
    if (a == b) continue;
    const std::optional bridge =
        a == earlier && b == last ? bridge_between(candidates[a], candidates[b]) : std::nullopt;
    if (bridge && join(tables, work, candidates[a], candidates[b], *bridge)) {
      candidates[b].merged_into = a;
    } else if (are_turns_of_a_curler(tables, candidates[earlier], candidates[last])) {
      const bool a_is_first = lateness(candidates[a]) <= lateness(candidates[b]);
      candidates[a_is_first ? b : a].merged_into = a_is_first ? a : b;
      mark_as_turn(work.stubs, candidates[earlier]);
      mark_as_turn(work.stubs, candidates[last]);
    }
  }
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
