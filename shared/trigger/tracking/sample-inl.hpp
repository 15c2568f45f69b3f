// Gathers the hits of a fit, and measures them against a helix.
#if defined(MDCTRIG_TRACKING_SAMPLE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_SAMPLE_INL
#undef MDCTRIG_TRACKING_SAMPLE_INL
#else
#define MDCTRIG_TRACKING_SAMPLE_INL
#endif

#include "mdctrig/tracking/sort-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// Appends some of the `lanes` wires from `first` on to a sample, whose other columns must have them already.
template <int Size>
HWY_INLINE void append_lines(const Lines<Size>& from, int first, LaneBits which, Sample& to) {
  store_only(which, load(&from.x[first]), &to.x[to.count]);
  store_only(which, load(&from.y[first]), &to.y[to.count]);
  store_only(which, load(&from.gx[first]), &to.gx[to.count]);
  store_only(which, load(&from.gy[first]), &to.gy[to.count]);
  to.count += std::popcount(which);
}

/// Appends some of the `lanes` hits from `first` on to another sample, if that has room.
HWY_INLINE void append(const Sample& from, int first, LaneBits which, Sample& to) {
  if (to.count + std::popcount(which) > most_fit_hits) return;
  store_only(which, load(&from.hit[first]), &to.hit[to.count]);
  store_only(which, load(&from.half_cell[first]), &to.half_cell[to.count]);
  append_lines(from, first, which, to);
  pad(to);
}

/// Fills in the distance, slopes and arc of each hit, which must lie within a third of a turn of the helix's
/// point.
HWY_NOINLINE void find_residuals(const Sample& sample, const Helix& h, Residuals& residuals) {
  for (int first = 0; first < sample.count; first += lanes) {
    const Floats gx = load(&sample.gx[first]);
    const Floats gy = load(&sample.gy[first]);
    const Floats dx = load(&sample.x[first]) + gx * h.z - h.x;
    const Floats dy = load(&sample.y[first]) + gy * h.z - h.y;
    const Floats g_along = gx * h.ux + gy * h.uy;
    const Floats g_left = gy * h.ux - gx * h.uy;
    // A stereo wire's place depends on z, and so on the arc, which is first estimated roughly.
    const Floats rough_l = dx * h.ux + dy * h.uy;
    const Floats rough_arc = rough_l + rough_l * (square(h.k) / 4) * (dx * dx + dy * dy);
    const Floats l = rough_l + g_along * h.tan_lambda * rough_arc;
    const Floats m = dy * h.ux - dx * h.uy + g_left * h.tan_lambda * rough_arc;

    // This is Helix::arc_to, as a series in the wire's distance over the radius of the track.
    const Floats distance = m - (l * l + m * m) * (h.k / 2);
    const Floats ratio = distance * h.k;
    const Floats inverse_norm = 1 + ratio + ratio * ratio * 1.5F;
    const Floats cosine = larger((1 - m * h.k) * inverse_norm, -0.9F);
    const Floats forward = l * inverse_norm;
    // The square of the tangent of half the turn is u / v.
    const Floats u = 1 - cosine;
    const Floats v = 1 + cosine;
    const Floats divisor = v * v * 945 + u * v * 1050 + u * u * 225;
    const Floats scale = forward / (v * divisor);
    const Floats arc = scale * (v * v * 1890 + u * v * 1470 + u * u * 128);
    const Floats shift = g_along * forward * h.k - g_left * cosine;
    store(distance + distance * ratio * 0.5F - shift * h.tan_lambda * (arc - rough_arc),
          &residuals.distance[first]);
    store(cosine, &residuals.slopes[offset][first]);
    store(forward, &residuals.slopes[angle][first]);
    store(forward * divisor * scale, &residuals.slopes[curvature][first]);
    store(shift, &residuals.slopes[height][first]);
    store(shift * arc, &residuals.slopes[dip][first]);
    store(arc, &residuals.arc[first]);
  }
}

HWY_INLINE std::array<Floats, parameters> slopes_at(const Residuals& residuals, int first) {
  const auto& slopes = residuals.slopes;
  return {load(&slopes[0][first]), load(&slopes[1][first]), load(&slopes[2][first]), load(&slopes[3][first]),
          load(&slopes[4][first])};
}

/// The distances of a vector of hits from the helix, once that has changed.
HWY_INLINE Floats distance_after(const Residuals& residuals, int first, const Change& change) {
  const auto slopes = slopes_at(residuals, first);
  return load(&residuals.distance[first]) - (slopes[0] * change[0] + slopes[1] * change[1]) -
         (slopes[2] * change[2] + slopes[3] * change[3] + slopes[4] * change[4]);
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
