#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mdctrig/simulation/background.hpp"
#include "mdctrig/simulation/channel.hpp"
#include "mdctrig/simulation/dead_wires.hpp"
#include "mdctrig/simulation/electronics.hpp"

namespace mdctrig {

struct SimulationSettings {
  std::vector<std::string> channels{"pipijpsi-ee"};  ///< Events take these in turn.
  Gun gun;
  double background = 1;  ///< In multiples of nominal.
  double efficiency = 0.95;
  double field = 1;
  Materials materials;
  Electronics electronics;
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

  /// Replaces `hits` with those of event `number`, joined by any `recorded` background, which the efficiency
  /// does not thin. Its tracks depend on no setting of the background, the efficiency, the electronics or the
  /// damage, so that samples which differ in those can be compared.
  void make_event(std::uint64_t number, std::span<const Hit> recorded, Readout& readout,
                  std::vector<Hit>& hits) const;

 private:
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
