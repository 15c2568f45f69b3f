#pragma once

#include "mdctrig/simulation/detector.hpp"
#include "mdctrig/simulation/particle.hpp"
#include "mdctrig/simulation/readout.hpp"

namespace mdctrig {

/// The mean energy loss in MeV cm²/g: Bethe's formula for a light material, with a plateau.
double stopping_power(double mass, double momentum);

/// Moves `particle` along its helix for `path` mm, scattering it and slowing it down. A charged one leaves a
/// hit of `track` (0 for background) in every cell that it crosses. Returns false if it left the chamber or
/// came to rest before the end of the path.
bool transport(const Detector& detector, Particle& particle, double path, int track, Random& random,
               Readout& readout);

}  // namespace mdctrig
