// What a collision makes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "mdctrig/simulation/detector.hpp"
#include "mdctrig/simulation/particle.hpp"

namespace mdctrig {

/// cos 20°: the acceptance is 20° to 160°.
inline constexpr double acceptance_cosine = 0.9396926207859084;

/// The settings of the channels that are no collision. Their particles have either charge, and but for cosmic
/// rays are isotropic in the acceptance and uniform in log pT.
struct Gun {
  int tracks = 1;
  double pt_min = 120;
  double pt_max = 1500;
  double max_distance = 500;  ///< From the axis, in mm: where a particle starts, or a cosmic ray is aimed.
};

struct Channel {
  std::string_view name;
  std::string_view description;
  double energy;  ///< In the centre of mass; 0 if it is no collision.
  /// The first particles. Λ and Ξ are still to decay.
  std::vector<Particle> (*make)(const Particle& collision, const Gun& gun, const Detector& detector,
                                Random& random);

  std::vector<Particle> generate(const Gun& gun, const Detector& detector, Random& random) const;
};

std::span<const Channel> all_channels();
/// The channel of this name, or the five collisions for "mix". Throws for any other name.
std::vector<const Channel*> find_channels(std::string_view name);

}  // namespace mdctrig
