#include "mdctrig/simulation/simulation.hpp"

#include "mdctrig/io/error.hpp"
#include "mdctrig/simulation/transport.hpp"

namespace mdctrig {
namespace {

/// In mm. Only a curler with almost no momentum along the axis flies this far.
constexpr double longest_path = 20'000;

void require_range(std::string_view what, double value, double low, double high) {
  if (std::isnan(value) || value < low || value > high)
    throw Error("{} must be from {} to {}, not {}", what, low, high, value);
}

SimulationSettings checked(SimulationSettings settings, const Chamber& chamber) {
  if (settings.channels.empty()) throw Error("no channel is given");
  require_range("the number of tracks", settings.gun.tracks, 1, 100);
  require_range("the lowest pT, in MeV/c,", settings.gun.pt_min, 10, 100'000);
  const auto has = [&](const char* channel) { return std::ranges::contains(settings.channels, channel); };
  if (has("muon") || has("displaced") || has("v0"))
    require_range("the highest pT, in MeV/c,", settings.gun.pt_max, settings.gun.pt_min, 100'000);
  require_range("the background", settings.background, 0, 100);
  require_range("the efficiency", settings.efficiency, 0, 1);
  require_range("the field, in tesla,", settings.field, -10, 10);
  require_range("the greatest distance, in mm,", settings.gun.max_distance.value_or(0), 0, 100'000);
  require_range("the bend of the drift relation", settings.materials.drift_bend, 0, 10);
  require_range("the share of late pulses", settings.drift_tail.share, 0, 1);
  require_range("the late pulses' mean delay, in ns,", settings.drift_tail.mean_delay, 0, 10'000);
  require_range("the chance of cross-talk", settings.noise.cross_talk, 0, 1);
  require_range("the noisy wires' rate", settings.noise.noisy_rate, 0, 1);
  require_range("the start time's error, in ns,", settings.electronics.start_time_error, 0, 1000);
  require_range("the tdc of the collision", settings.electronics.tdc.zero, -1e9, 1e9);
  require_range("the size of the tdc's counts a ns", std::abs(settings.electronics.tdc.per_ns), 0.001, 1000);
  require_range("the adc's counts a mm", settings.electronics.adc_per_mm, 0.001, 100'000);
  require_range("the share of dead wires", settings.damage.wire_share, 0, 1);
  require_range("the number of dead boards", settings.damage.boards, 0, 1000);
  require_range("the number of dead layers", settings.damage.layers, 0,
                static_cast<double>(chamber.layers().size()));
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
    : settings_(checked(settings, chamber)), detector_(chamber, settings.field, settings.materials) {
  for (const std::string& name : settings.channels) {
    for (const Channel* channel : find_channels(name)) channels_.push_back(channel);
  }
  for (const Channel* channel : channels_) {
    if (channel->default_max_distance == 0) continue;
    require_range(fmt::format("the least distance for {}, in mm,", channel->name), settings.gun.min_distance,
                  0, channel->max_distance(settings.gun, detector_));
  }
  if (settings.background > 0) background_.emplace(detector_);
}

void Simulation::delay_some(std::span<Pulse> pulses, std::uint64_t event) const {
  Random random(settings_.seed, event, Random::Purpose::late_pulses);
  for (Pulse& pulse : pulses) {
    if (random.chance(settings_.drift_tail.share))
      pulse.time += random.exponential(settings_.drift_tail.mean_delay);
  }
}

void Simulation::make_event(std::uint64_t number, std::span<const Hit> recorded, Readout& readout,
                            std::vector<Hit>& hits) const {
  Random random(settings_.seed, number);
  Random charges(settings_.seed, number, Random::Purpose::electronics);
  const Electronics& electronics = settings_.electronics;
  const double start_time = electronics.start_time_error * charges.normal();

  std::vector<Particle> particles =
      channels_[number % channels_.size()]->generate(settings_.gun, detector_, random);
  follow_particles(detector_, particles, random, readout);
  if (background_) background_->add(settings_.background, random, charges, readout);

  std::vector<Pulse> pulses;
  readout.drain([&](const Pulse& pulse) {
    if (random.chance(settings_.efficiency)) pulses.push_back(pulse);
  });
  if (settings_.drift_tail.share > 0) delay_some(pulses, number);
  hits.clear();
  for (const Pulse& pulse : pulses) hits.push_back(electronics.digitise(pulse, start_time, charges));
  electronics.merge(recorded, hits);

  if (settings_.noise.any()) {
    Random noise(settings_.seed, number, Random::Purpose::noise);
    std::vector<Hit> false_hits;
    for (const Pulse& pulse : settings_.noise.pulses(pulses, chamber(), noise))
      false_hits.push_back(electronics.digitise(pulse, start_time, noise));
    electronics.merge(false_hits, hits);
  }

  if (const Damage& damage = settings_.damage; damage.any()) {
    const DeadWires dead(chamber(), damage, settings_.seed, number);
    std::erase_if(hits, [&](const Hit& hit) { return dead.contains(hit.wire); });
  }
}

}  // namespace mdctrig
