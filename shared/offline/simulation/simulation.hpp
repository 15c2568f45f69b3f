#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mdctrig/simulation/background.hpp"
#include "mdctrig/simulation/channel.hpp"
#include "mdctrig/simulation/dead_wires.hpp"
#include "mdctrig/simulation/electronics.hpp"
#include "mdctrig/simulation/noise.hpp"

namespace mdctrig {

/// Pulses that arrive late, as those from the corners of a real cell do.
struct DriftTail {
  double share = 0;       ///< Of all pulses.
  double mean_delay = 0;  ///< In ns. The delays are exponential.
};

struct SimulationSettings {
  std::vector<std::string> channels{"pipijpsi-ee"};  ///< Events take these in turn.
  Gun gun;
  double background = 1;  ///< In multiples of nominal.
  double efficiency = 0.95;
  double field = 1;
  Materials materials;
  DriftTail drift_tail;
  Electronics electronics;
  Noise noise;
  Damage damage;
  std::uint64_t seed = 1;
};

/// Makes labelled events. Immutable: threads may share one.
class Simulation {
 public:
  /// Throws for an unknown channel or a value out of range.
  Simulation(const Chamber& chamber, const SimulationSettings& settings);

  const Chamber& chamber() const { return detector_.chamber(); }
  const SimulationSettings& settings() const { return settings_; }

  /// Replaces `hits` with those of event `number`, and adds any `recorded` background, which the efficiency
  /// does not thin. The event's tracks do not depend on the settings of the background, the efficiency, the
  /// drift, the electronics, the noise or the damage, so samples that differ in those can be compared.
  void make_event(std::uint64_t number, std::span<const Hit> recorded, Readout& readout,
                  std::vector<Hit>& hits) const;

 private:
  void delay_some(std::span<Pulse> pulses, std::uint64_t event) const;

  SimulationSettings settings_;
  std::vector<const Channel*> channels_;
  Detector detector_;
  std::optional<Background> background_;
};

/// Follows particles and all their decay products, numbering the charged ones from 1. Appends the products to
/// `particles`, each as it was made.
void follow_particles(const Detector& detector, std::vector<Particle>& particles, Random& random,
                      Readout& readout);

}  // namespace mdctrig
