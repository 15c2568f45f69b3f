#pragma once

#include <functional>

#include "mdctrig/simulation/overlay.hpp"
#include "mdctrig/simulation/simulation.hpp"

namespace mdctrig {

struct Production {
  std::uint64_t events = 1000;  ///< Numbered from 0.
  std::int64_t run = 0;
  std::uint16_t content = content::tdc | content::adc | content::track | content::pt_mev;
  unsigned threads = 1;
  Overlay* overlay = nullptr;
};

/// Hands `deliver` the events in frames, in order. The bytes do not depend on the number of threads.
/// Returns the number of signal hits.
std::uint64_t simulate_frames(const Simulation& simulation, const Production& production,
                              const std::function<void(const Frame&)>& deliver);

}  // namespace mdctrig
