// What a collision makes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "mdctrig/simulation/particle.hpp"

namespace mdctrig {

/// cos 20°: the acceptance is 20° to 160°.
inline constexpr double acceptance_cosine = 0.9396926207859084;

/// Muons of either charge from the origin, isotropic in the acceptance and uniform in log pT.
struct MuonGun {
  int tracks = 1;
  double pt_min = 120;
  double pt_max = 1500;
};

struct Channel {
  std::string_view name;
  std::string_view description;
  double energy;  ///< In the centre of mass; 0 if it is no collision.
  /// The particles that leave the origin. Λ and Ξ are still to decay.
  std::vector<Particle> (*make)(const Particle& collision, const MuonGun& gun, Random& random);

  std::vector<Particle> generate(const MuonGun& gun, Random& random) const;
};

std::span<const Channel> all_channels();
/// The channel of this name, or the five collisions for "mix". Throws for any other name.
std::vector<const Channel*> find_channels(std::string_view name);

}  // namespace mdctrig
