// Learns the drift relation from raw events, without truth. docs/tracking.md gives the method.
#pragma once

#include <string>

#include "mdctrig/calibration/drift_sample.hpp"
#include "mdctrig/plot/page.hpp"

namespace mdctrig {

struct DriftSettings {
  double field_tesla;
  std::optional<DriftRelation>
      in_force;  ///< The relation that the tracker would use without this calibration.
  double counts_per_ns =
      1;  ///< The size of the unit of `tdc`, which only sets the scale of the tracks' `t0_ns`.
};

class DriftCalibration {
 public:
  /// The chamber must outlive the calibration, and have each wire of the events.
  DriftCalibration(const Chamber& chamber, const DriftSettings& settings, std::span<const TimedHits> events);

  /// The relation that the events give, unless they give none or the relation in force fits them as well.
  std::optional<DriftRelation> better_relation() const { return is_better_ ? relation_ : std::nullopt; }
  /// A line that describes the relation, or says why there is none.
  const std::string& summary() const { return summary_; }
  /// The curves, the zeros and the residuals, if there is a relation.
  std::vector<plot::Plot> plots() const;

 private:
  /// Returns the reason if it fails, and otherwise an empty string.
  std::string learn(DriftSample& sample, double counts_per_ns);
  plot::Plot curve_plot() const;
  plot::Plot zero_plot() const;
  plot::Plot residual_plot() const;
  plot::Plot profile_plot() const;

  const Chamber& chamber_;
  std::optional<DriftRelation> relation_;
  DriftSample::Fit fit_;  ///< With the relation.
  bool is_better_ = false;
  std::string summary_;
};

}  // namespace mdctrig
