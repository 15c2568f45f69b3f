// One step of the Kalman filter: which of a stub's hits a track takes, how likely that is, and what the track
// learns.
#if defined(MDCTRIG_TRACKING_STEP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_STEP_INL
#undef MDCTRIG_TRACKING_STEP_INL
#else
#define MDCTRIG_TRACKING_STEP_INL
#endif

#include "mdctrig/tracking/line_fit-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

struct Step {
  Estimate estimate;   ///< At the stub, and without the stub's hits.
  Change with_offset;  ///< The covariance of each parameter with the line's offset.
  Change with_slope;
  LineFit line;
  Pick pick;  ///< Its arc counts from where the step began.
  float score;
  float misfit;       ///< The χ² of the line against the prediction.
  float hits_per_mm;  ///< What a track at this angle leaves in this superlayer.
};

/// The log-likelihood ratio of a step that has its line and its hits.
HWY_INLINE float score_of(const Step& step, const Stub& stub, const SuperlayerShape& shape) {
  constexpr float narrowing_cost = 0.33F;
  constexpr float misfit_cost = 0.076F;
  constexpr float free_hit_left_cost = 0.7F;
  constexpr float taken_hit_left_cost = 0.045F;
  constexpr float wire_length_margin = 1.1F;
  constexpr float cost_per_mm_beyond = 0.01F;

  const LineFit& line = step.line;
  const LaneBits left = first_lanes(stub.size) & ~step.pick.hits;
  const float z = step.estimate.helix.z + step.with_offset[height] * line.pull_offset +
                  step.with_slope[height] * line.pull_slope;
  const float beyond_wires =
      std::max(std::abs(z - shape.z_middle) - shape.half_length * wire_length_margin, 0.F);
  return worth_of(step.pick.hits, stub.free) - line.chi2 / 2 - narrowing_cost * rough_log(line.narrowing) -
         misfit_cost * step.misfit - free_hit_left_cost * count_of(left & stub.free) -
         taken_hit_left_cost * count_of(left & ~stub.free) - square(beyond_wires * cost_per_mm_beyond);
}

/// Moves an estimate to a stub and picks hits there. False if no hit fits.
HWY_INLINE bool try_stub(const Tables& tables, const Workspace& work, const Estimate& from, int index,
                         Step& step) {
  const Stubs& stubs = work.stubs;
  const Stub& stub = stubs.list[index];
  const SuperlayerShape& shape = tables.superlayers[stub.superlayer];
  Estimate e = from;
  const Helix& h = e.helix;
  const float z = h.z + h.tan_lambda * h.along(stubs.x[index] - h.x, stubs.y[index] - h.y);
  const Arc arc = h.short_arc_to(stubs.x[index] + stubs.gx[index] * z, stubs.y[index] + stubs.gy[index] * z);
  e.advance(arc);

  // A change of z shifts a stereo superlayer's wires sideways and turns them, so the line measures z too.
  const float shift = h.left(stubs.gx[index], stubs.gy[index]);
  const float twist = shape.twist;
  const Change with_offset{e.oo - shift * e.oz, e.oa - shift * e.az, e.ok - shift * e.kz, e.oz - shift * e.zz,
                           e.ot - shift * e.zt};
  const Change with_slope{e.oa - twist * e.oz - shift * e.ot, e.aa - twist * e.az - shift * e.at,
                          e.ak - twist * e.kz - shift * e.kt, e.az - twist * e.zz - shift * e.zt,
                          e.at - twist * e.zt - shift * e.tt};
  const LineFit::Matrix prior{with_offset[offset] - shift * with_offset[height],
                              with_slope[offset] - shift * with_slope[height],
                              with_slope[angle] - twist * with_slope[height] - shift * with_slope[dip]};

  const StubView view = view_stub(tables, work, index, h);
  LineFit line;
  const LaneBits hits = choose_hits(stub, view, prior, line);
  if (hits == 0) return false;
  step = {.estimate = e,
          .with_offset = with_offset,
          .with_slope = with_slope,
          .line = line,
          .pick = {static_cast<std::uint16_t>(index), static_cast<std::uint16_t>(hits), arc.length,
                   view.half_cell},
          .misfit = line.offset * line.pull_offset + line.slope * line.pull_slope,
          .hits_per_mm = 2 * view.half_cell / (shape.cell_width * shape.cell_height)};
  step.score = score_of(step, stub, shape);
  return true;
}

/// The Kalman update: sets `e` to the step's estimate, corrected by the step's line.
HWY_INLINE void learn(const Step& step, Estimate& e) {
  const Change& u = step.with_offset;
  const Change& v = step.with_slope;
  const LineFit& line = step.line;
  Change change, gu, gv;
#pragma GCC unroll 5
  for (int i = 0; i < parameters; ++i) {
    change[i] = u[i] * line.pull_offset + v[i] * line.pull_slope;
    gu[i] = u[i] * line.gain.oo + v[i] * line.gain.os;
    gv[i] = u[i] * line.gain.os + v[i] * line.gain.ss;
  }
  const Estimate& old = step.estimate;
  const auto less = [&](float before, int i, int j) { return before - (gu[i] * u[j] + gv[i] * v[j]); };
  e = {old.helix,          less(old.oo, 0, 0), less(old.oa, 0, 1), less(old.ok, 0, 2),
       less(old.oz, 0, 3), less(old.ot, 0, 4), less(old.aa, 1, 1), less(old.ak, 1, 2),
       less(old.az, 1, 3), less(old.at, 1, 4), less(old.kk, 2, 2), less(old.kz, 2, 3),
       less(old.kt, 2, 4), less(old.zz, 3, 3), less(old.zt, 3, 4), less(old.tt, 4, 4)};
  e.helix.apply(change);
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
