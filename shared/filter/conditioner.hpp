#pragma once

#include <array>
#include <vector>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/filter/conditions.hpp"

namespace mdctrig {

/// One event as the matching rule sees it. Reused from event to event.
struct ConditionedEvent {
  Buffer<Wire> wires;             ///< The hits that stand, then the dead wires that count as hit.
  Buffer<std::uint32_t> origins;  ///< For each hit that stands, its index in the frame.
  std::vector<std::uint8_t> lit;  ///< Working space, by wire: all zero between calls.
};

/// The one place where running conditions act on hits.
class Conditioner {
 public:
  Conditioner(const Conditions& conditions, const Chamber& chamber);

  /// A hit on a wire that the chamber lacks always stands, so that its event is flagged.
  void apply(const Frame& frame, std::size_t event, ConditionedEvent& out) const;
  /// The cells of a window that are dead wires.
  Mask dead_cells(Window window) const { return dead_cells_[window]; }

 private:
  void add_dead_wires(ConditionedEvent& event) const;

  std::int32_t tdc_min_;
  std::int32_t tdc_max_;
  /// A hit stands if its wire's state, plus 1 for being in time, comes to 2.
  enum class State : std::uint8_t { dropped = 0, timed = 1, foreign = 2 };
  std::vector<State> states_;     ///< By wire.
  std::vector<Mask> dead_cells_;  ///< By window.
  struct DeadWire {
    Wire wire;
    std::array<Wire, 8> neighbours;  ///< Where one is missing, the dead wire itself, whose hits never stand.
  };
  std::vector<DeadWire> dead_;
};

}  // namespace mdctrig
