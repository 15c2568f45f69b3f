// From pulses to `tdc` and `adc`.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "mdctrig/simulation/random.hpp"
#include "mdctrig/simulation/readout.hpp"

namespace mdctrig {

struct TdcUnit {
  double zero = 0;    ///< The `tdc` of the collision.
  double per_ns = 1;  ///< Negative if it counts down.
};

struct Electronics {
  double start_time_error = 10;  ///< In ns: the standard deviation of an event's common offset.
  TdcUnit tdc;
  double adc_per_mm = 10;  ///< The mean `adc` for a millimetre of a minimum-ionising particle's path.

  /// Turns a pulse into a hit. `start_time` is the time that the readout takes for the collision's.
  Hit digitise(const Pulse& pulse, double start_time, Random& random) const;

  /// Merges `recorded` hits, whose `tdc` and `adc` are already in these units, into `hits`, which stay in
  /// order of wire. A wire that is hit twice keeps its track, the earlier `tdc` and the larger `adc`.
  void merge(std::span<const Hit> recorded, std::vector<Hit>& hits) const;
};

}  // namespace mdctrig
