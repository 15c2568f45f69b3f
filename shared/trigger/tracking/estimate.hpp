#pragma once

#include "mdctrig/tracking/helix.hpp"

namespace mdctrig::tracking {

/// A helix with the covariance of its parameters: the state of a Kalman filter.
struct Estimate {
  Helix helix;
  // The covariance, by the parameters' initials: offset, angle, k, z and tan λ.
  float oo, oa, ok, oz, ot, aa, ak, az, at, kk, kz, kt, zz, zt, tt;

  MDCTRIG_INLINE void reverse() {
    helix.reverse();
    for (float* odd : {&oa, &oz, &ak, &at, &kz, &zt}) *odd = -*odd;
  }

  /// Moves the helix's point, and carries the covariance along.
  MDCTRIG_INLINE void advance(const Arc& arc) {
    // In each mm, the direction's variance grows by `scattering` × k², and the curvature's by `slowing` × k⁴.
    constexpr float scattering = 0.055F;
    constexpr float slowing = 0.243F;
    helix.advance(arc);
    const float s = arc.length;
    const float focus = -helix.k * arc.sine;
    const auto new_offset = [&](float o, float a, float k) {
      return arc.cosine * o + arc.forward * a + arc.sideways * k;
    };
    const auto new_angle = [&](float o, float a, float k) {
      return focus * o + arc.cosine * a + arc.forward * k;
    };
    const std::array with_offset{new_offset(oo, oa, ok), new_offset(oa, aa, ak), new_offset(ok, ak, kk)};
    const std::array with_angle{new_angle(oo, oa, ok), new_angle(oa, aa, ak), new_angle(ok, ak, kk)};
    const std::array with_z{oz + s * ot, az + s * at, kz + s * kt};
    const std::array with_dip{ot, at, kt};

    const float exposure = square(helix.k) * std::abs(s);
    const float spread = scattering * exposure;
    oo = new_offset(with_offset[0], with_offset[1], with_offset[2]) + spread * s * s * (1.F / 3);
    oa = new_angle(with_offset[0], with_offset[1], with_offset[2]) + spread * s / 2;
    aa = new_angle(with_angle[0], with_angle[1], with_angle[2]) + spread;
    ok = with_offset[2];
    ak = with_angle[2];
    kk += slowing * exposure * square(helix.k);
    oz = new_offset(with_z[0], with_z[1], with_z[2]);
    az = new_angle(with_z[0], with_z[1], with_z[2]);
    kz = with_z[2];
    ot = new_offset(with_dip[0], with_dip[1], with_dip[2]);
    at = new_angle(with_dip[0], with_dip[1], with_dip[2]);
    zz += s * (2 * zt + s * tt);
    zt += s * tt;
    tt += spread;
  }
};

}  // namespace mdctrig::tracking
