#include "mdctrig/simulation/particle.hpp"

#include <algorithm>

namespace mdctrig {
namespace {

Vector3 direction(double max_cosine, Random& random) {
  const double cosine = random.uniform(-max_cosine, max_cosine);
  const double sine = std::sqrt(1 - cosine * cosine);
  const double azimuth = random.azimuth();
  return {sine * std::cos(azimuth), sine * std::sin(azimuth), cosine};
}

/// The momentum of either product in the parent's rest frame.
double breakup_momentum(double parent, double first, double second) {
  const auto excess = [&](double mass) { return std::max(0.0, parent * parent - mass * mass); };
  return std::sqrt(excess(first + second) * excess(first - second)) / (2 * parent);
}

Particle emit(const Particle& parent, Kind kind, const Vector3& momentum_at_rest) {
  Particle product{kind, momentum_at_rest, parent.position, parent.time};
  const double along = parent.momentum.dot(momentum_at_rest) / (parent.energy() + parent.mass());
  product.momentum = momentum_at_rest + parent.momentum * ((along + product.energy()) / parent.mass());
  return product;
}

}  // namespace

Vector3 momentum_with_pt(double pt, double max_cosine, Random& random) {
  const Vector3 unit = direction(max_cosine, random);
  return unit * (pt / unit.transverse());
}

std::array<Particle, 2> decay(const Particle& parent, Kind first, Kind second, Random& random) {
  const Vector3 momentum =
      direction(1, random) * breakup_momentum(parent.mass(), first.species->mass, second.species->mass);
  return {emit(parent, first, momentum), emit(parent, second, momentum * -1)};
}

std::array<Particle, 3> decay(const Particle& parent, Kind first, Kind second, Kind third, Random& random) {
  // In phase space, the mass of the first two products has a weight: the product of the breakup momenta of
  // the two successive decays.
  const auto outer = [&](double pair) { return breakup_momentum(parent.mass(), pair, third.species->mass); };
  const auto inner = [&](double pair) {
    return breakup_momentum(pair, first.species->mass, second.species->mass);
  };
  const double lightest = first.species->mass + second.species->mass;
  const double heaviest = parent.mass() - third.species->mass;
  Species pair{};
  do {
    pair.mass = random.uniform(lightest, heaviest);
  } while (!random.chance(outer(pair.mass) * inner(pair.mass) / (outer(lightest) * inner(heaviest))));

  const auto [both, last] = decay(parent, {&pair}, third, random);
  const auto [one, other] = decay(both, first, second, random);
  return {one, other, last};
}

std::array<Particle, 2> decay(const Particle& parent, Random& random) {
  auto [first, second] = parent.kind.species->products;
  first.sign *= parent.kind.sign;
  second.sign *= parent.kind.sign;
  return decay(parent, first, second, random);
}

}  // namespace mdctrig
