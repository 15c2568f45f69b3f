// How well tracks are found and fitted, measured against the truth. docs/tracking.md defines the terms.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "mdctrig/retention/tally.hpp"

namespace mdctrig {

/// A fitted quantity whose resolution is measured.
struct FittedQuantity {
  std::string_view name;
  std::string_view unit;
  std::string_view key;  ///< In JSON.
};
inline constexpr std::array<FittedQuantity, 4> fitted_quantities{{{"pT", "%", "pt_percent"},
                                                                  {"polar angle", "mrad", "theta_mrad"},
                                                                  {"d0", "mm", "d0_mm"},
                                                                  {"z0", "mm", "z0_mm"}}};

/// The figures of a group of particles and their tracks.
struct TrackQuality {
  std::uint64_t findable;
  std::uint64_t tracks;
  Figure efficiency;  ///< The share of the findable particles that are found.
  Figure fakes;       ///< This and the next are shares of the tracks.
  Figure clones;
  /// By FittedQuantity: the 68th percentile of the absolute error, or NaN. The truth has no d0 and z0, so
  /// those two are measured only for particles from the collision point.
  std::array<double, fitted_quantities.size()> resolutions;
};

/// The particles with some quantity from `min` up to `max`. A fake has no particle, and counts by its own
/// fit.
struct TrackQualityInterval {
  double min;
  double max;
  TrackQuality quality;
};

struct TrackingFigures {
  /// Its resolutions are of the particles from the collision point that have 40 layers and 300 to 2500 MeV/c.
  TrackQuality all;
  Figure prompt_efficiency;  ///< This and the next are of the particles from 120 MeV/c up.
  Figure displaced_efficiency;
  Figure signal_hits_on_tracks;  ///< As a share of the input's signal hits.
  Figure tracks_per_event;
  Figure timed;  ///< The share of the tracks whose fit used drift times.
  std::uint64_t events_past_limit;
  std::vector<TrackQualityInterval>
      by_pt;  ///< This and the next two are empty without their column of truth.
  std::vector<TrackQualityInterval> by_theta;
  std::vector<TrackQualityInterval> by_origin;
};

}  // namespace mdctrig
