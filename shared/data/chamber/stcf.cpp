// The STCF main drift chamber. docs/physics.md says which of these numbers are assumed.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {
namespace {

struct Design {
  int cells;
  double inner_radius_mm;
  double first_stereo_rad;
  double last_stereo_rad;
};

constexpr int rows = 6;
constexpr std::array<Design, 8> designs{{
    {128, 200.0, 0, 0},
    {160, 271.6, 0.0393, 0.0476},
    {192, 342.2, -0.0412, -0.0484},
    {224, 419.2, 0, 0},
    {256, 499.8, 0.0500, 0.0564},
    {288, 578.1, -0.0513, -0.0572},
    {320, 662.0, 0, 0},
    {352, 744.0, 0, 0},
}};

/// The end plates are cones out to a radius of 408 mm, and flat from there.
double half_length_mm(double radius_mm) { return 1200 * std::min(radius_mm / 408, 1.0); }

std::vector<Layer> stcf_layers() {
  std::vector<Layer> layers;
  for (int superlayer = 0; superlayer < std::ssize(designs); ++superlayer) {
    const Design& design = designs[superlayer];
    const double cell_rad = 2 * std::numbers::pi / design.cells;
    for (int row = 0; row < rows; ++row) {
      // Cells are square, with the wire in the middle.
      const double radius = design.inner_radius_mm * std::pow(1 + cell_rad, row) * (1 + cell_rad / 2);
      layers.push_back({
          .superlayer = superlayer,
          .wires = design.cells,
          .radius_mm = radius,
          .phi0_rad = row % 2 * cell_rad / 2,
          .stereo_rad = std::lerp(design.first_stereo_rad, design.last_stereo_rad, row / (rows - 1.0)),
          .z_min_mm = -half_length_mm(radius),
          .z_max_mm = half_length_mm(radius),
      });
    }
  }
  return layers;
}

}  // namespace

const Chamber& stcf_chamber() {
  static const Chamber chamber("STCF", stcf_layers());
  return chamber;
}

bool is_stcf(const Chamber& chamber) {
  // A library holds the geometry as another host's maths library computed it.
  const auto same = [](const Layer& a, const Layer& b) {
    return std::ranges::all_of(std::array{&Layer::radius_mm, &Layer::phi0_rad, &Layer::stereo_rad,
                                          &Layer::z_min_mm, &Layer::z_max_mm},
                               [&](auto value) { return std::abs(a.*value - b.*value) < 1e-9; });
  };
  return chamber.grid_hash() == stcf_chamber().grid_hash() &&
         std::ranges::equal(chamber.layers(), stcf_chamber().layers(), same);
}

}  // namespace mdctrig
