#include "mdctrig/simulation/simulation.hpp"

#include "mdctrig/io/error.hpp"
#include "mdctrig/simulation/transport.hpp"

namespace mdctrig {
namespace {

/// Only a curler with next to no momentum along the axis gets this far.
constexpr double longest_path = 20'000;

void require_range(std::string_view what, double value, double low, double high) {
  if (std::isnan(value) || value < low || value > high)
    throw Error("{} must be from {} to {}, not {}", what, low, high, value);
}

SimulationSettings checked(SimulationSettings settings) {
  if (settings.channels.empty()) throw Error("no channel is given");
  require_range("the number of muons", settings.gun.tracks, 1, 100);
  require_range("the lowest pT, in MeV/c,", settings.gun.pt_min, 10, 100'000);
  require_range("the highest pT, in MeV/c,", settings.gun.pt_max, settings.gun.pt_min, 100'000);
  require_range("the background", settings.background, 0, 100);
  require_range("the efficiency", settings.efficiency, 0, 1);
  require_range("the field, in tesla,", settings.field, -10, 10);
  return settings;
}

}  // namespace

void follow_particles(const Detector& detector, std::vector<Particle>& particles, Random& random,
                      Readout& readout) {
  int tracks = 0;
  for (std::size_t i = 0; i < particles.size(); ++i) {
    Particle particle = particles[i];
    const double decay_length = particle.kind.species->decay_length;
    if (particle.charge() == 0 && decay_length == 0) continue;
    const double life = decay_length == 0
                            ? longest_path
                            : random.exponential(decay_length * particle.momentum.length() / particle.mass());
    if (particle.charge() != 0) ++tracks;
    if (transport(detector, particle, std::min(life, longest_path), tracks, random, readout) &&
        life < longest_path) {
      for (const Particle& product : decay(particle, random)) particles.push_back(product);
    }
  }
}

Simulation::Simulation(const Chamber& chamber, const SimulationSettings& settings)
    : settings_(checked(settings)), detector_(chamber, settings.field, settings.materials) {
  for (const std::string& name : settings.channels) {
    for (const Channel* channel : find_channels(name)) channels_.push_back(channel);
  }
  if (settings.background > 0) background_.emplace(detector_);
}

void Simulation::make_event(std::uint64_t number, std::span<const Hit> recorded, Readout& readout,
                            std::vector<Hit>& hits) const {
  Random random(settings_.seed, number);
  std::vector<Particle> particles = channels_[number % channels_.size()]->generate(settings_.gun, random);
  follow_particles(detector_, particles, random, readout);
  if (background_) background_->add(settings_.background, random, readout);
  for (const Hit& hit : recorded) readout.add(hit.wire, hit.tdc);

  hits.clear();
  readout.drain([&](const Hit& hit) {
    if (random.chance(settings_.efficiency)) hits.push_back(hit);
  });
}

}  // namespace mdctrig
