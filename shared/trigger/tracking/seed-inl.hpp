// What a seed alone says of its track.
#if defined(MDCTRIG_TRACKING_SEED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_SEED_INL
#undef MDCTRIG_TRACKING_SEED_INL
#else
#define MDCTRIG_TRACKING_SEED_INL
#endif

#include "mdctrig/tracking/stubs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// The straight line that a seed's free hits lie nearest to, pointing outward.
HWY_INLINE Helix seed_line(const Workspace& work, int index) {
  const Stub& stub = work.stubs.list[index];
  const LaneBits usable = stub.free & ~stub.tried;
  const Floats dx = only(usable, load(&work.hits.x[stub.first]) - work.stubs.x[index]);
  const Floats dy = only(usable, load(&work.hits.y[stub.first]) - work.stubs.y[index]);
  const auto [sum_x, sum_y, difference, product] = sums(dx, dy, dx * dx - dy * dy, dx * dy);
  const float share = 1 / count_of(usable);
  // The vector (c, s) points along twice the line's angle.
  const float c = difference - (sum_x * sum_x - sum_y * sum_y) * share;
  const float s = 2 * (product - sum_x * sum_y * share);
  const float norm = std::sqrt(c * c + s * s) + 1e-3F;
  Helix line{.x = work.stubs.x[index] + sum_x * share,
             .y = work.stubs.y[index] + sum_y * share,
             .ux = c > 0 ? norm + c : s,
             .uy = c > 0 ? s : norm - c};
  const float scale =
      std::copysign(1 / std::sqrt(square(line.ux) + square(line.uy)), line.along(line.x, line.y));
  line.ux *= scale;
  line.uy *= scale;
  return line;
}

/// The helix that leaves the collision point and touches `line` at the line's point.
HWY_INLINE Helix from_origin(const Helix& line) {
  // The two directions are mirror images in the chord.
  const float scale = 2 / (square(line.x) + square(line.y));
  const float along = line.along(line.x, line.y) * scale;
  return {.ux = along * line.x - line.ux,
          .uy = along * line.y - line.uy,
          .k = -line.left(line.x, line.y) * scale};
}

/// The prior of the Kalman filter, at the seed.
HWY_INLINE Estimate first_estimate(const Tables& tables, const Helix& line, const SuperlayerShape& shape,
                                   Origin origin) {
  constexpr float typical_pt_mev = 141;
  const float curvature_variance = square(tables.bending / typical_pt_mev) + 1e-10F;
  if (origin == Origin::anywhere) {
    constexpr float share_of_curvature_variance = 0.48F;
    constexpr float z_error_in_half_lengths = 1.02F;
    constexpr float dip_variance = 1.26F;
    return {.helix = line,
            .oo = square(3 * shape.cell_width),
            .aa = 0.25F,
            .kk = curvature_variance * share_of_curvature_variance,
            .zz = square(shape.half_length * z_error_in_half_lengths),
            .tt = dip_variance};
  }
  // These are wide enough for the products of most hyperon decays.
  constexpr float d0_error_mm = 10.4F;
  constexpr float z0_error_mm = 60;
  constexpr float dip_variance = 0.9F;
  Estimate estimate{.helix = from_origin(line),
                    .oo = square(d0_error_mm),
                    .aa = 1,
                    .kk = curvature_variance * 4,
                    .zz = square(z0_error_mm),
                    .tt = dip_variance};
  estimate.advance(estimate.helix.arc_to(line.x, line.y));
  return estimate;
}

/// Whether no other stub within a step of the seed has several free hits. Most seeds in the background are
/// that isolated, and this test takes far less time than following them.
HWY_INLINE bool is_isolated(const Tables& tables, const Stubs& stubs, int seed) {
  constexpr float share_of_reach = 0.72F;
  constexpr float least_free_hits_per_row = 0.59F;
  const float least_worth = least_free_hits_per_row * free_hit_worth *
                            static_cast<float>(tables.superlayers[stubs.list[seed].superlayer].rows - 1);
  int near = stubs.worth[seed] > least_worth ? -1 : 0;  // The seed itself does not count.
  for (int first = 0; first < stubs.count; first += lanes) {
    const Floats dx = load(&stubs.x[first]) - stubs.x[seed];
    const Floats dy = load(&stubs.y[first]) - stubs.y[seed];
    near += std::popcount(lanes_less(dx * dx + dy * dy, square(share_of_reach * tables.reach)) &
                          lanes_less(least_worth, load(&stubs.worth[first])));
  }
  return near == 0;
}

/// The seed of the highest rank, or -1 if none is left.
HWY_INLINE int next_seed(const Stubs& stubs) {
  Floats ranks = never;
  for (int first = 0; first < stubs.count; first += lanes)
    ranks = larger(ranks, with_indices(load(&stubs.seed_rank[first]), first));
  const float rank = largest(ranks);
  return rank < 0 ? -1 : index_in(rank);
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
