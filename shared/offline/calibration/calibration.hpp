// Running conditions, from raw events without truth.
#pragma once

#include <string>

#include "mdctrig/calibration/drift_calibration.hpp"
#include "mdctrig/calibration/faulty_wires.hpp"
#include "mdctrig/calibration/time_window.hpp"
#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/plot/page.hpp"

namespace mdctrig {

class Calibration {
 public:
  /// Reads all the events, of which a repeated one counts once. Throws if there is none. With `drift`, it
  /// also learns a drift relation from the first events that have tdc.
  Calibration(EventReader& reader, const Chamber& chamber, double significance, bool with_window,
              const std::optional<DriftSettings>& drift = std::nullopt);

  bool has_times() const { return timed_events_ > 0; }
  /// What was found and what could not be, a line each.
  std::string summary() const;
  /// The conditions that were known `before`, but for what the sample shows to be otherwise.
  Conditions update(const Conditions& before) const;
  /// The wire occupancy, the `tdc` spectrum and the drift relation.
  plot::Page to_page(const std::string& sample_name) const;

 private:
  struct TimedHit {
    Wire wire;
    std::int32_t tdc;
    std::int64_t run;
  };

  void study_times(std::vector<TimedHit> hits);
  void study_drift(const DriftSettings& settings, std::vector<TimedHits> events);
  /// Widens the window to hold for each layer, superlayer and run. If one is too far off, or has no times,
  /// says which instead.
  std::string cover_every_part(std::span<const TimedHit> hits);
  plot::Plot occupancy_plot() const;
  plot::Plot spectrum_plot() const;

  const Chamber& chamber_;
  double significance_;
  bool with_window_;
  std::uint64_t events_ = 0;
  std::uint64_t repeated_events_ = 0;
  std::uint64_t timed_events_ = 0;
  std::uint64_t foreign_hits_ = 0;
  std::vector<std::uint64_t> hits_ = std::vector<std::uint64_t>(max_layers * max_wires);  ///< By wire.
  FaultyWires faulty_;
  TimeSpectrum spectrum_{{}};
  std::vector<std::int32_t> markers_;  ///< The values of `tdc` that stand for no time.
  std::optional<TimeWindow> window_;
  std::optional<DriftCalibration> drift_;
  bool refutes_any_window_ = false;
  std::string about_times_;  ///< For the summary.
};

/// Says how conditions have changed, a line for each kind.
std::string describe_changes(const Conditions& before, const Conditions& after);

}  // namespace mdctrig
