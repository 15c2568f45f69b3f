// The kinds of event that can be simulated, and the particles that each starts with.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "mdctrig/simulation/detector.hpp"
#include "mdctrig/simulation/particle.hpp"

namespace mdctrig {

/// cos 20°: the acceptance is 20° to 160°.
inline constexpr double acceptance_cosine = 0.9396926207859084;

/// The settings of the channels that are not collisions.
struct Gun {
  int tracks = 1;
  double pt_min = 120;
  double pt_max = 1500;
  /// The range of distances, in mm, at which the particles start. Distances are measured from the axis,
  /// except that `beam-gas` measures them along the axis from the collision point. A cosmic ray is aimed
  /// within `max_distance` of the axis.
  double min_distance = 0;
  std::optional<double> max_distance;  ///< Each channel has its own default.
};

struct Channel {
  std::string_view name;
  std::string_view description;
  double energy;  ///< In the centre of mass; 0 if the channel is not a collision.
  /// Makes the event's first particles. Λ and Ξ decay later, as they are followed.
  std::vector<Particle> (*make)(const Particle& collision, const Gun& gun, const Detector& detector,
                                Random& random);
  double default_max_distance = 0;  ///< 0 if the channel takes no distances.

  /// The greatest distance at which the channel starts particles with these settings.
  double max_distance(const Gun& gun, const Detector& detector) const;
  std::vector<Particle> generate(const Gun& gun, const Detector& detector, Random& random) const;
};

std::span<const Channel> all_channels();
/// The channel of this name, or the five collisions for "mix". Throws for any other name.
std::vector<const Channel*> find_channels(std::string_view name);

}  // namespace mdctrig
