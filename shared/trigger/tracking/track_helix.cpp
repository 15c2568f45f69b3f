#include "mdctrig/tracking/track_helix.hpp"

#include <algorithm>
#include <complex>
#include <numbers>

namespace mdctrig {

TrackHelix::TrackHelix(const FoundTrack& track, double field_tesla)
    : track_(track), direction_{std::cos(double{track.phi_rad}), std::sin(double{track.phi_rad})} {
  const double curvature =
      track.pt_mev > 0 ? -track.charge * bending_per_tesla * field_tesla / track.pt_mev : 0;
  curvature_ = std::copysign(std::max(std::abs(curvature), 1e-9), curvature);
}

double TrackHelix::turn_length() const { return 2 * std::numbers::pi / std::abs(curvature_); }

Position TrackHelix::position(double arc) const {
  const double ahead = std::sin(curvature_ * arc) / curvature_;
  const double left = track_.d0_mm + (1 - std::cos(curvature_ * arc)) / curvature_;
  return {ahead * direction_.x_mm - left * direction_.y_mm, ahead * direction_.y_mm + left * direction_.x_mm};
}

TrackHelix::Approach TrackHelix::approach(const Chamber& chamber, Wire wire) const {
  const Position at_0 = wire_position(chamber, wire, 0);
  const Position at_1 = wire_position(chamber, wire, 1);
  Approach closest{};
  // A stereo wire's place depends on z, which depends on the arc. Each round shrinks the error by the stereo
  // angle.
  for (int round = 0; round < 3; ++round) {
    const double z = track_.z0_mm + closest.arc * track_.tan_lambda;
    const double x = at_0.x_mm + z * (at_1.x_mm - at_0.x_mm);
    const double y = at_0.y_mm + z * (at_1.y_mm - at_0.y_mm);
    const double ahead = x * direction_.x_mm + y * direction_.y_mm;
    const double left = y * direction_.x_mm - x * direction_.y_mm - track_.d0_mm;
    // The wire as seen from the centre of the track's circle, in units of its radius.
    const std::complex seen(1 - curvature_ * left, curvature_ * ahead);
    closest = {std::arg(seen) / curvature_, std::abs((std::sqrt(std::norm(seen)) - 1) / curvature_)};
  }
  return closest;
}

}  // namespace mdctrig
