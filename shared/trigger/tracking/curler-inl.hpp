// Curlers: tracks that circle inside the chamber, and slow down from turn to turn.
#if defined(MDCTRIG_TRACKING_CURLER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_CURLER_INL
#undef MDCTRIG_TRACKING_CURLER_INL
#else
#define MDCTRIG_TRACKING_CURLER_INL
#endif

#include <utility>

#include "mdctrig/tracking/candidate-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

struct Circle {
  float x, y, radius;

  explicit Circle(const Helix& helix)
      : x(helix.x - helix.uy / helix.k), y(helix.y + helix.ux / helix.k), radius(1 / std::abs(helix.k)) {}
};

/// Whether a circle of this helix's size fits into the chamber when it starts at the beam, or nearly so.
HWY_INLINE bool curls(const Tables& tables, const Helix& helix) {
  return std::abs(helix.k) * tables.outer_radius > 1.8F;
}

/// Whether two candidates circle about nearly the same centre, as the turns of a curler do.
HWY_INLINE bool are_turns_of_a_curler(const Tables& tables, const Candidate& a, const Candidate& b) {
  constexpr float well_measured_score = 146;
  // These three are shares of the circles' radius.
  constexpr float centres_apart = 0.159F;
  constexpr float rough_centres_apart = 0.157F;
  constexpr float radii_apart = 0.46F;
  constexpr float dips_apart = 0.42F;
  constexpr float least_share_of_pitch = 0.18F;
  constexpr float z_error_mm = 94;

  if (!curls(tables, a.helix) || !curls(tables, b.helix)) return false;
  const Circle one(a.helix);
  const Circle other(b.helix);
  const bool well_measured = std::min(a.score, b.score) > well_measured_score;
  const float radius2 = one.radius * other.radius;
  if (square(one.x - other.x) + square(one.y - other.y) >
          square(well_measured ? centres_apart : rough_centres_apart) * radius2 ||
      square(one.radius - other.radius) > square(radii_apart) * radius2)
    return false;
  if (!well_measured) return true;
  // Slowing leaves the dip as it is, and each turn is a pitch further along z. Two pieces at the same z are
  // two particles.
  const float dip_of_b = a.helix.k * b.helix.k > 0 ? b.helix.tan_lambda : -b.helix.tan_lambda;
  if (std::abs(dip_of_b - a.helix.tan_lambda) > dips_apart) return false;
  Helix at_b = a.helix;
  at_b.move_to(b.helix.x, b.helix.y);
  const float pitch = 2 * pi * one.radius * std::abs(a.helix.tan_lambda);
  return std::abs(at_b.z - b.helix.z) > least_share_of_pitch * pitch - z_error_mm;
}

/// Calls `visit` with the index of each stub that lies on a curler's turn, or just inside it.
template <class Visit>
HWY_INLINE void for_each_stub_on_turn(const Stubs& stubs, const Candidate& turn, Visit visit) {
  // The band's middle and its half width, as shares of the turn's radius.
  constexpr float inset = 0.066F;
  constexpr float half_width = 0.108F;
  constexpr float margin_mm = 12.4F;
  const Circle circle(turn.helix);
  for (int first = 0; first < stubs.count; first += lanes) {
    const Floats dx = load(&stubs.x[first]) + load(&stubs.gx[first]) * turn.helix.z - circle.x;
    const Floats dy = load(&stubs.y[first]) + load(&stubs.gy[first]) * turn.helix.z - circle.y;
    LaneBits near = lanes_less(magnitude(root(dx * dx + dy * dy) - circle.radius * (1 - inset)),
                               margin_mm + half_width * circle.radius);
    for (near &= first_lanes(stubs.count - first); near != 0; near &= near - 1)
      visit(first + std::countr_zero(near));
  }
}

/// Marks a candidate as one of several turns. The curler's further turns lie too close together to be
/// followed, and would give pieces that fit no circle, so their stubs seed no trail.
HWY_INLINE void mark_as_turn(Stubs& stubs, Candidate& turn) {
  if (std::exchange(turn.one_of_turns, true)) return;
  for_each_stub_on_turn(stubs, turn, [&](int stub) HWY_ATTR {
    stubs.list[stub].on_curler = true;
    retire_seed(stubs, stub);
  });
}

/// Of a curler's turns, the one with the lowest lateness is taken to be the first, and gives the track's
/// parameters. A curler moves away from the collision point, and the z of a turn with a low score means
/// little.
HWY_INLINE float lateness(const Candidate& turn) {
  constexpr float mm_per_score = 1.57F;
  return std::abs(at_beam(turn).z) - mm_per_score * turn.score;
}

/// Gives each curler of several turns the hits that are still free on those turns.
HWY_INLINE void sweep_curlers(Workspace& work) {
  for (int i = 0; i < work.candidate_count; ++i)
    if (work.candidates[i].one_of_turns)
      for_each_stub_on_turn(work.stubs, work.candidates[i],
                            [&](int stub) HWY_ATTR { give(work.stubs.list[stub], all_lanes, i, work.hits); });
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
