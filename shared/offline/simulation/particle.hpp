// Particles and their decays. Units throughout the simulation are MeV, mm, ns and tesla.
#pragma once

#include <array>
#include <cmath>

#include "mdctrig/simulation/random.hpp"

namespace mdctrig {

inline constexpr double light_speed = 299.792458;

struct Vector3 {
  double x = 0;
  double y = 0;
  double z = 0;

  Vector3 operator+(const Vector3& other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector3 operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  double dot(const Vector3& other) const { return x * other.x + y * other.y + z * other.z; }
  double transverse() const { return std::sqrt(x * x + y * y); }
  double length() const { return std::sqrt(dot(*this)); }
};

struct Species;

/// A species (sign 1) or its antiparticle (sign -1).
struct Kind {
  const Species* species = nullptr;
  int sign = 1;
};

struct Species {
  double mass;
  int charge;
  int pdg = 0;              ///< Its number in the Particle Data Group's scheme.
  double decay_length = 0;  ///< cτ; 0 if it is stable on the scale of a chamber.
  std::array<Kind, 2> products{};
};

namespace species {
inline constexpr Species neutrino{0, 0, 14};
inline constexpr Species electron{0.511, -1, 11};
inline constexpr Species muon{105.658, -1, 13};
inline constexpr Species proton{938.272, 1, 2212};
inline constexpr Species pion{139.570, 1, 211, 7804.5, {{{&muon, -1}, {&neutrino, 1}}}};
inline constexpr Species kaon{493.677, 1, 321, 3711, {{{&muon, -1}, {&neutrino, 1}}}};
inline constexpr Species lambda{1115.683, 0, 3122, 78.9, {{{&proton, 1}, {&pion, -1}}}};
inline constexpr Species xi{1321.71, -1, 3312, 49.1, {{{&lambda, 1}, {&pion, -1}}}};
inline constexpr Species jpsi{3096.9, 0, 443};
}  // namespace species

struct Particle {
  Kind kind;
  Vector3 momentum;
  Vector3 position;
  double time = 0;

  double mass() const { return kind.species->mass; }
  int charge() const { return kind.sign * kind.species->charge; }
  double energy() const { return std::sqrt(momentum.dot(momentum) + mass() * mass()); }
};

/// A momentum with this transverse part, isotropic within |cos θ| < `max_cosine`.
Vector3 momentum_with_pt(double pt, double max_cosine, Random& random);

/// The products of a decay that is uniform in phase space. They start at the parent's place and time.
std::array<Particle, 2> decay(const Particle& parent, Kind first, Kind second, Random& random);
std::array<Particle, 3> decay(const Particle& parent, Kind first, Kind second, Kind third, Random& random);
/// Decays the parent into the products of its species, or into their antiparticles if it is an antiparticle.
std::array<Particle, 2> decay(const Particle& parent, Random& random);

}  // namespace mdctrig
