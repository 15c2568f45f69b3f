// Running conditions, from raw events without truth.
#pragma once

#include <string>

#include "mdctrig/calibration/faulty_wires.hpp"
#include "mdctrig/calibration/time_window.hpp"
#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/plot/page.hpp"

namespace mdctrig {

class Calibration {
 public:
  /// Reads all the events, of which a repeated one counts once. Throws if there is none.
  Calibration(EventReader& reader, const Chamber& chamber, double significance, bool with_window);

  /// What was found and what could not be, a line each.
  std::string summary() const;
  /// The conditions that were known `before`, but for what the sample shows to be otherwise.
  Conditions update(const Conditions& before) const;
  /// The wire occupancy and the `tdc` spectrum.
  plot::Page to_page(const std::string& sample_name) const;

 private:
  struct TimedHit {
    Wire wire;
    std::int32_t tdc;
    std::int64_t run;
  };

  void study_times(std::vector<TimedHit> hits);
  /// Widens the window to hold for each layer, superlayer and run. If one is too far off, or has no times,
  /// says which instead.
  std::string cover_every_part(std::span<const TimedHit> hits, std::span<const std::int32_t> markers);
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
  std::optional<TimeWindow> window_;
  bool refutes_any_window_ = false;
  std::string about_times_;  ///< For the summary.
};

/// Says how conditions have changed, a line for each kind.
std::string describe_changes(const Conditions& before, const Conditions& after);

}  // namespace mdctrig
