#pragma once

#include "mdctrig/simulation/simulation.hpp"
#include "mdctrig/training/sample.hpp"

namespace mdctrig::testing {

/// Appends `count` simulated events.
inline void simulate_into(train::Events& events, int count, const SimulationSettings& settings,
                          const Chamber& chamber = stcf_chamber()) {
  const Simulation simulation(chamber, settings);
  Readout readout;
  std::vector<Hit> hits;
  for (int number = 0; number < count; ++number) {
    simulation.make_event(number, {}, readout, hits);
    events.add(hits);
  }
}

}  // namespace mdctrig::testing
