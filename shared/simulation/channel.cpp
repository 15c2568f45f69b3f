#include "mdctrig/simulation/channel.hpp"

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
std::vector<Particle> pions_and_jpsi(const Particle& collision, const MuonGun&, Random& random) {
  return pair_and_jpsi(collision, pion, Lepton, random);
}

std::vector<Particle> kaons_and_jpsi(const Particle& collision, const MuonGun&, Random& random) {
  return pair_and_jpsi(collision, kaon, random.chance(0.5) ? electron : muon, random);
}

template <const Species& Hyperon>
std::vector<Particle> hyperons(const Particle& collision, const MuonGun&, Random& random) {
  const auto [one, other] = decay(collision, {&Hyperon, 1}, {&Hyperon, -1}, random);
  return {one, other};
}

std::vector<Particle> muons(const Particle&, const MuonGun& gun, Random& random) {
  std::vector<Particle> particles;
  for (int i = 0; i < gun.tracks; ++i) {
    const double pt = gun.pt_min * std::pow(gun.pt_max / gun.pt_min, random.uniform());
    particles.push_back({{&muon, random.sign()}, momentum_with_pt(pt, acceptance_cosine, random)});
  }
  return particles;
}

std::vector<Particle> nothing(const Particle&, const MuonGun&, Random&) { return {}; }

constexpr Channel channels[] = {
    {"pipijpsi-ee", "π+ π- J/ψ, J/ψ → e+ e-, at 4.26 GeV", 4260, pions_and_jpsi<electron>},
    {"pipijpsi-mumu", "π+ π- J/ψ, J/ψ → μ+ μ-, at 4.26 GeV", 4260, pions_and_jpsi<muon>},
    {"kkjpsi", "K+ K- J/ψ, J/ψ → e+ e- or μ+ μ-, at 4.682 GeV", 4682, kaons_and_jpsi},
    {"lambda", "J/ψ → Λ anti-Λ, Λ → p π-", jpsi.mass, hyperons<lambda>},
    {"xi", "J/ψ → Ξ- anti-Ξ+, Ξ- → Λ π-", jpsi.mass, hyperons<xi>},
    {"muon", "muons from the origin", 0, muons},
    {"none", "background alone", 0, nothing},
};

}  // namespace

std::vector<Particle> Channel::generate(const MuonGun& gun, Random& random) const {
  const Species collision{energy, 0};
  return make({{&collision}}, gun, random);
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
