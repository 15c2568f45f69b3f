#include "mdctrig/simulation/channel.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

using namespace species;

std::vector<Particle> pair_and_jpsi(const Particle& collision, const Species& meson, const Species& lepton,
                                    Random& random) {
  const auto [plus, minus, charmonium] = decay(collision, {&meson, 1}, {&meson, -1}, {&jpsi}, random);
  const auto [one, other] = decay(charmonium, {&lepton, 1}, {&lepton, -1}, random);
  return {plus, minus, one, other};
}

template <const Species& Lepton>
std::vector<Particle> pions_and_jpsi(const Particle& collision, const Gun&, const Detector&, Random& random) {
  return pair_and_jpsi(collision, pion, Lepton, random);
}

std::vector<Particle> kaons_and_jpsi(const Particle& collision, const Gun&, const Detector&, Random& random) {
  return pair_and_jpsi(collision, kaon, random.chance(0.5) ? electron : muon, random);
}

template <const Species& Hyperon>
std::vector<Particle> hyperons(const Particle& collision, const Gun&, const Detector&, Random& random) {
  const auto [one, other] = decay(collision, {&Hyperon, 1}, {&Hyperon, -1}, random);
  return {one, other};
}

double draw_logarithmically(double low, double high, Random& random) {
  return low * std::pow(high / low, random.uniform());
}

double draw_pt(const Gun& gun, Random& random) {
  return draw_logarithmically(gun.pt_min, gun.pt_max, random);
}

std::vector<Particle> muons(const Particle&, const Gun& gun, const Detector&, Random& random) {
  std::vector<Particle> particles;
  for (int i = 0; i < gun.tracks; ++i) {
    const double pt = draw_pt(gun, random);
    particles.push_back({{&muon, random.sign()}, momentum_with_pt(pt, acceptance_cosine, random)});
  }
  return particles;
}

double draw_distance(const Gun& gun, Random& random) {
  return random.uniform(gun.min_distance, gun.max_distance.value());
}

/// The outer wall itself counts as part of the last shell.
const Shell& shell_around(double radius, const Detector& detector) {
  return detector.shells()[std::min(detector.shell_at(radius), detector.shells().size() - 1)];
}

/// The starting points are uniform in radius, in azimuth, and over the chamber's length at that radius.
std::vector<Particle> displaced(const Particle&, const Gun& gun, const Detector& detector, Random& random) {
  constexpr std::array kinds{&electron, &muon, &pion, &kaon, &proton};
  std::vector<Particle> particles;
  for (int i = 0; i < gun.tracks; ++i) {
    const double radius = draw_distance(gun, random);
    const Shell& shell = shell_around(radius, detector);
    const double azimuth = random.azimuth();
    const double pt = draw_pt(gun, random);
    particles.push_back(
        {{kinds[random.below(kinds.size())], random.sign()},
         momentum_with_pt(pt, acceptance_cosine, random),
         {radius * std::cos(azimuth), radius * std::sin(azimuth), random.uniform(shell.z_min, shell.z_max)}});
  }
  return particles;
}

/// A neutral particle flies from the collision point and decays into two charged ones, at a uniform radius.
/// The energy that the decay sets free is uniform in its logarithm, so the pairs range from nearly parallel,
/// as from a converted photon, to wide open.
std::vector<Particle> neutral_decay(const Particle&, const Gun& gun, const Detector& detector,
                                    Random& random) {
  constexpr std::array<std::array<const Species*, 2>, 4> pairs{
      {{&electron, &electron}, {&muon, &muon}, {&pion, &pion}, {&proton, &pion}}};
  const auto [first, second] = pairs[random.below(pairs.size())];
  const Species neutral{first->mass + second->mass + draw_logarithmically(10, 500, random), 0};

  const double radius = draw_distance(gun, random);
  const Shell& shell = shell_around(radius, detector);
  const auto cosine_toward = [&](double z) {
    return std::clamp(std::cos(std::atan2(radius, z)), -acceptance_cosine, acceptance_cosine);
  };
  const double cosine = random.uniform(cosine_toward(shell.z_min), cosine_toward(shell.z_max));
  const double azimuth = random.azimuth();
  const Vector3 heading{std::cos(azimuth), std::sin(azimuth), cosine / std::sqrt(1 - cosine * cosine)};
  const double pt = draw_pt(gun, random);
  Particle parent{{&neutral}, heading * pt, heading * radius};
  parent.time = radius * parent.energy() / (pt * light_speed);

  const int sign = random.sign();
  const auto [one, other] = decay(parent, {first, sign}, {second, -sign}, random);
  return {one, other};
}

/// A particle of either beam hits a nucleus of the residual gas, as its bunch passes that point of the axis.
std::vector<Particle> beam_gas(const Particle&, const Gun& gun, const Detector&, Random& random) {
  const int side = random.sign();
  const double z = side * draw_distance(gun, random);
  const double time = random.sign() * z / light_speed;
  std::vector<Particle> particles(1 + random.below(4));
  for (Particle& particle : particles) {
    const Kind kind = random.chance(0.5) ? Kind{&proton} : Kind{&pion, random.sign()};
    particle = {kind, momentum_with_pt(random.uniform(100, 600), acceptance_cosine, random), {0, 0, z}, time};
  }
  return particles;
}

/// A muon falls along -y as cos² of the zenith angle, with the spectrum (p + 4 GeV/c)^-2.7 above the lowest
/// pT. It enters through the outer wall, and without a field would pass the axis at the time of a collision.
std::vector<Particle> cosmic_ray(const Particle&, const Gun& gun, const Detector& detector, Random& random) {
  constexpr double knee = 4000;
  const Shell& outermost = detector.shells().back();
  const double wall = detector.outer_radius() * (1 - 1e-9);
  const double down = std::cbrt(1 - random.uniform());
  const double bearing = random.azimuth();
  const double level = std::sqrt(1 - down * down);
  const Vector3 direction{level * std::cos(bearing), -down, level * std::sin(bearing)};
  const double sine = direction.transverse();
  const double momentum = (knee + gun.pt_min / sine) * std::pow(1 - random.uniform(), -1 / 1.7) - knee;

  const double distance = random.uniform(-1, 1) * std::min(gun.max_distance.value(), wall);
  const Vector3 nearest = Vector3{-direction.y, direction.x, 0} * (distance / sine);
  const double path = std::sqrt(wall * wall - distance * distance) / sine;
  Vector3 entry = nearest + direction * -path;
  entry.z = random.uniform(outermost.z_min, outermost.z_max);
  return {{{&muon, random.sign()}, direction * momentum, entry, -path / light_speed}};
}

std::vector<Particle> nothing(const Particle&, const Gun&, const Detector&, Random&) { return {}; }

constexpr Channel channels[] = {
    {"pipijpsi-ee", "π+ π- J/ψ, J/ψ → e+ e-, at 4.26 GeV", 4260, pions_and_jpsi<electron>},
    {"pipijpsi-mumu", "π+ π- J/ψ, J/ψ → μ+ μ-, at 4.26 GeV", 4260, pions_and_jpsi<muon>},
    {"kkjpsi", "K+ K- J/ψ, J/ψ → e+ e- or μ+ μ-, at 4.682 GeV", 4682, kaons_and_jpsi},
    {"lambda", "J/ψ → Λ anti-Λ, Λ → p π-", jpsi.mass, hyperons<lambda>},
    {"xi", "J/ψ → Ξ- anti-Ξ+, Ξ- → Λ π-", jpsi.mass, hyperons<xi>},
    {"muon", "muons from the origin", 0, muons},
    {"displaced", "e, μ, π, K and p that start anywhere within --max-distance of the axis", 0, displaced,
     500},
    {"v0", "a neutral particle from the origin that decays into two, anywhere in the chamber", 0,
     neutral_decay, std::numeric_limits<double>::infinity()},
    {"beam-gas", "one to four protons and pions from a point on the beam, within 1 m of the origin", 0,
     beam_gas, 1000},
    {"cosmic", "a cosmic-ray muon, aimed within --max-distance of the axis", 0, cosmic_ray, 500},
    {"none", "background alone", 0, nothing},
};

}  // namespace

double Channel::max_distance(const Gun& gun, const Detector& detector) const {
  const double wanted = gun.max_distance.value_or(default_max_distance);
  return make == beam_gas ? wanted : std::min(wanted, detector.outer_radius());
}

std::vector<Particle> Channel::generate(const Gun& gun, const Detector& detector, Random& random) const {
  const Species collision{energy, 0};
  Gun aimed = gun;
  aimed.max_distance = max_distance(gun, detector);
  return make({{&collision}}, aimed, detector, random);
}

std::span<const Channel> all_channels() { return channels; }

std::vector<const Channel*> find_channels(std::string_view name) {
  std::vector<const Channel*> found;
  std::string names;
  for (const Channel& channel : channels) {
    if (channel.name == name || (name == "mix" && channel.energy > 0)) found.push_back(&channel);
    names += fmt::format("{}, ", channel.name);
  }
  if (found.empty()) throw Error("there is no channel '{}': choose from {}mix", name, names);
  return found;
}

}  // namespace mdctrig
