// The chamber as a particle meets it: nested cylindrical shells in a uniform field.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {

inline constexpr double drift_velocity = 0.03;    ///< mm/ns.
inline constexpr double drift_resolution = 0.12;  ///< mm.
/// A track of pT MeV/c in B tesla bends with a radius of pT / (bending × B) mm.
inline constexpr double bending = 0.299792458;

/// What particles pass through. The defaults are assumptions, and zero thickness gives ideal helices.
struct Materials {
  double gas_density = 1.5e-4;  ///< g/cm² for each mm: helium and propane, with the wires spread through it.
  double gas_radiation_length = 25;   ///< g/cm².
  double wall_thickness = 0.4;        ///< g/cm²: beam pipe, inner tracker and inner wall, all at the wall.
  double wall_radiation_length = 42;  ///< g/cm².
  /// The extra time that a drift from a cell's side takes, as a share of its time at a constant velocity. At
  /// 1 that drift takes twice as long.
  double drift_bend = 0;
};

/// std::atan, with its series for the small angles of a step or a stereo wire, which is good to 1e-7.
inline double arctangent(double x) {
  const double q = x * x;
  return q < 0.0625 ? x * (1 - q * (1.0 / 3 - q * (1.0 / 5 - q * (1.0 / 7 - q * (1.0 / 9))))) : std::atan(x);
}

/// The cell that holds a cell coordinate. Truncation is much quicker than std::floor on baseline x86-64.
inline int cell_at(double coordinate) {
  constexpr int positive = 1 << 28;
  return static_cast<int>(coordinate + (positive + 0.5)) - positive;
}

/// One layer's cells, or a space without any.
struct Shell {
  double inner_radius;
  double outer_radius;
  double z_min;
  double z_max;
  int layer = -1;
  int wires = 0;
  double wire_radius = 0;
  double cell_width = 0;
  double cells_per_radian = 0;
  double phi0 = 0;
  double twist = 0;  ///< tan(stereo angle) / wire radius.

  bool has_cells() const { return layer >= 0; }
  /// The time of a drift over half a cell's width, at a constant velocity.
  double drift_from_side() const { return cell_width * (0.5 / drift_velocity); }
  /// The position of a point along the layer, in cells. Wire w is at w, and its cell reaches half a unit to
  /// either side. The coordinate repeats every `wires`.
  double cell_coordinate(double azimuth, double z) const {
    const double stereo_shift = arctangent(twist * (z - (z_min + z_max) / 2));
    return (azimuth - phi0 - stereo_shift) * cells_per_radian;
  }
  Wire wire(int cell) const {
    const int number = cell % wires;
    return make_wire(layer, number < 0 ? number + wires : number);
  }
};

class Detector {
 public:
  /// Throws unless the layers' radii rise.
  Detector(const Chamber& chamber, double field, const Materials& materials = {});

  const Chamber& chamber() const { return chamber_; }
  double field() const { return field_; }
  const Materials& materials() const { return materials_; }
  /// From the axis outward, without gaps. The first is the space inside the inner wall.
  std::span<const Shell> shells() const { return shells_; }
  double outer_radius() const { return shells_.back().outer_radius; }
  /// The index of the shell that holds this radius, or the number of shells if the radius is outside them
  /// all.
  std::size_t shell_at(double radius) const {
    return std::ranges::upper_bound(shells_, radius, {}, &Shell::outer_radius) - shells_.begin();
  }
  const Shell& shell_of(int layer) const { return shells_[layer_shells_[layer]]; }
  /// The time of a drift that would take `at_constant_velocity` if the velocity were constant. The electrons
  /// are slower far from the wire, by a term that grows with the square of the distance.
  double drift_time(const Shell& shell, double at_constant_velocity) const {
    const double to_side = at_constant_velocity / shell.drift_from_side();
    return at_constant_velocity * (1 + materials_.drift_bend * to_side * to_side);
  }

 private:
  Chamber chamber_;
  double field_;
  Materials materials_;
  std::vector<Shell> shells_;
  std::vector<std::size_t> layer_shells_;
};

}  // namespace mdctrig
