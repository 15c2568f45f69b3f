// Chooses the hits of a stub that line up along a predicted track.
#if defined(MDCTRIG_TRACKING_LINE_FIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_LINE_FIT_INL
#undef MDCTRIG_TRACKING_LINE_FIT_INL
#else
#define MDCTRIG_TRACKING_LINE_FIT_INL
#endif

#include "mdctrig/tracking/stubs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// The standard deviation of a wire's distance from its track, in half cells.
inline constexpr float wire_error = 0.454F;

/// A stub's hits, as seen from a helix whose point is among them.
struct StubView {
  Floats arc;
  Floats distance;  ///< To the left of the track.
  float half_cell;  ///< How far from the track the wire of a crossed cell can be.
};

HWY_INLINE StubView view_stub(const Tables& tables, const Workspace& work, int index, const Helix& h) {
  const Hits& hits = work.hits;
  const Stub& stub = work.stubs.list[index];
  const SuperlayerShape& shape = tables.superlayers[stub.superlayer];
  const Floats dx = load(&hits.x[stub.first]) + load(&hits.gx[stub.first]) * h.z - h.x;
  const Floats dy = load(&hits.y[stub.first]) + load(&hits.gy[stub.first]) * h.z - h.y;
  const Floats l = dx * h.ux + dy * h.uy;
  const float shift = h.left(work.stubs.gx[index], work.stubs.gy[index]);
  return {l, dy * h.ux - dx * h.uy + l * (shift * h.tan_lambda - h.k / 2 * l),
          (shape.cell_width * std::abs(h.along(h.x, h.y)) + shape.cell_height * std::abs(h.left(h.x, h.y))) *
                  (0.5F / shape.radius) +
              0.01F};
}

/// A straight line through some of a stub's hits, in the frame of the predicted track and with the prediction
/// as its prior. Its two numbers are an offset and a slope.
struct LineFit {
  /// A symmetric matrix over those two numbers.
  struct Matrix {
    float oo, os, ss;
  };
  float offset, slope;
  float pull_offset, pull_slope;  ///< The inverse of the prior's covariance, times the line.
  Matrix gain;                    ///< The inverse of the sum of the prior's and the hits' covariances.
  float chi2;
  float narrowing;  ///< The determinant of the prior's covariance over the result's.
  float mean_arc;
};

HWY_INLINE LineFit fit_line(Floats arc, Floats distance, LaneBits hits, float weight,
                            const LineFit::Matrix& prior) {
  const Floats l = only(hits, arc);
  const Floats r = only(hits, distance);
  const auto [sum_l, sum_ll, sum_r, sum_rl] = sums(l, l * l, r, r * l);
  const float sum_rr = sum(r * r);
  const float count = count_of(hits);
  const LineFit::Matrix m{weight * count, weight * sum_l, weight * sum_ll};
  // The inverse of 1 + m × prior.
  const float a = 1 + m.oo * prior.oo + m.os * prior.os;
  const float b = m.oo * prior.os + m.os * prior.ss;
  const float c = m.os * prior.oo + m.ss * prior.os;
  const float d = 1 + m.os * prior.os + m.ss * prior.ss;
  LineFit fit;
  fit.narrowing = std::max(a * d - b * c, 1.F);
  const float inverse = 1 / fit.narrowing;
  fit.pull_offset = (d * sum_r - b * sum_rl) * weight * inverse;
  fit.pull_slope = (a * sum_rl - c * sum_r) * weight * inverse;
  fit.offset = prior.oo * fit.pull_offset + prior.os * fit.pull_slope;
  fit.slope = prior.os * fit.pull_offset + prior.ss * fit.pull_slope;
  fit.gain = {(d * m.oo - b * m.os) * inverse, (d * m.os - b * m.ss) * inverse,
              (a * m.ss - c * m.os) * inverse};
  fit.chi2 = weight * (sum_rr - sum_r * fit.offset - sum_rl * fit.slope);
  fit.mean_arc = sum_l / count;
  return fit;
}

/// The distance from the prediction at which most of a crowded stub's hits lie together, within `width`.
/// `variance` is that of the prediction.
HWY_INLINE float likeliest_offset(const Stub& stub, Floats distance, float width, float variance) {
  std::array<float, lanes> distances;
  store(distance, distances.data());
  const float sharpness = 1 / (width * width);
  Floats support = only(~first_lanes(stub.size), never) - distance * distance * (0.5F / variance);
  for (int i = 0; i < stub.size; ++i) {
    const Floats apart = distance - distances[i];
    support +=
        (stub.free >> i & 1 ? free_hit_worth : shared_hit_worth) * larger(1 - apart * apart * sharpness, 0);
  }
  return distances[index_in(largest(with_indices(support, 0))) % lanes];
}

/// Returns the hits that fit one line, and sets `line` to their fit. A stub may also hold background, or a
/// second track's hits.
HWY_INLINE LaneBits choose_hits(const Stub& stub, const StubView& view, const LineFit::Matrix& prior,
                                LineFit& line) {
  // The widths are in half cells.
  constexpr float road_width = 1.24F;
  constexpr float bunch_width = 1.15F;
  constexpr float stub_length_mm = 10.3F;
  constexpr float first_share_of_bunch = 0.48F;
  constexpr int most_refits = 3;

  const float weight = 1 / square(wire_error * view.half_cell);
  const float road = road_width * view.half_cell;
  const LaneBits all = first_lanes(stub.size);
  const auto near = [&](float offset, float slope, float width) HWY_ATTR {
    return lanes_less(magnitude(view.distance - (offset + slope * view.arc)), width) & all;
  };
  line = fit_line(view.arc, view.distance, all, weight, prior);
  if (near(line.offset, line.slope, road) == all) return all;

  const float bunch = bunch_width * view.half_cell + std::sqrt(std::abs(prior.ss)) * stub_length_mm;
  LaneBits chosen = near(likeliest_offset(stub, view.distance, bunch, std::abs(prior.oo) + 1 / weight), 0,
                         bunch * first_share_of_bunch);
  for (int refits = 1; chosen != 0; ++refits) {
    line = fit_line(view.arc, view.distance, chosen, weight, prior);
    const LaneBits fitting = near(line.offset, line.slope, road);
    if (fitting == chosen || refits == most_refits) break;
    chosen = fitting;
  }
  return chosen;
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
