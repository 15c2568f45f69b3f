#pragma once

#include <cassert>
#include <cmath>
#include <numeric>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {

/// A point in the plane transverse to the beam.
struct Position {
  double x_mm;
  double y_mm;
};

/// Where `wire` crosses the plane at `z_mm`, by default at its midpoint. The chamber must have the wire. A
/// wire is straight, and with a positive stereo angle its azimuth grows with z.
inline Position wire_position(const Chamber& chamber, Wire wire, std::optional<double> z_mm = std::nullopt) {
  assert(chamber.has(wire));
  const Layer& layer = chamber.layers()[layer_of(wire)];
  const double middle = std::midpoint(layer.z_min_mm, layer.z_max_mm);
  const double sideways = std::tan(layer.stereo_rad) * (z_mm.value_or(middle) - middle);
  const double azimuth = chamber.azimuth(wire);
  return {layer.radius_mm * std::cos(azimuth) - sideways * std::sin(azimuth),
          layer.radius_mm * std::sin(azimuth) + sideways * std::cos(azimuth)};
}

}  // namespace mdctrig
