#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "mdctrig/event/frame_builder.hpp"

namespace mdctrig {

/// What reaches one wire in an event, before the electronics.
struct Pulse {
  Hit hit;      ///< The wire, and the truth of the track that owns it.
  double time;  ///< The arrival of the first electrons, in ns from the collision.
  /// The mean ionisation, as the path in mm over which a minimum-ionising particle makes as much.
  double ionisation;
};

/// Collects one event's pulses, at most one on a wire. The first track to be added owns the wire. The pulse
/// has the earliest time of all that hit the wire, and the sum of their ionisation.
class Readout {
 public:
  void add(Wire wire, double time, double ionisation, const Hit& truth = {}) {
    std::uint64_t& word = lit_[wire / 64];
    const std::uint64_t bit = std::uint64_t{1} << wire % 64;
    if ((word & bit) == 0) {
      word |= bit;
      places_[wire] = static_cast<std::uint16_t>(pulses_.size());
      pulses_.push_back({truth, time, ionisation});
      pulses_.back().hit.wire = wire;
    } else {
      Pulse& held = pulses_[places_[wire]];
      held.time = std::min(held.time, time);
      held.ionisation += ionisation;
    }
  }

  /// Visits the pulses and then forgets them. They come by layer and wire, so their order does not reveal the
  /// truth.
  template <class Visit>
  void drain(Visit visit) {
    for (std::size_t i = 0; i < lit_.size(); ++i) {
      for (std::uint64_t& word = lit_[i]; word != 0; word &= word - 1) {
        visit(pulses_[places_[64 * i + std::countr_zero(word)]]);
      }
    }
    pulses_.clear();
  }

 private:
  std::vector<Pulse> pulses_;
  std::vector<std::uint64_t> lit_ = std::vector<std::uint64_t>(max_layers * max_wires / 64);
  std::vector<std::uint16_t> places_ = std::vector<std::uint16_t>(max_layers * max_wires);
};

}  // namespace mdctrig
