#pragma once

#include <span>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/evaluation/error_histogram.hpp"
#include "mdctrig/evaluation/track_matching.hpp"
#include "mdctrig/evaluation/track_quality.hpp"

namespace mdctrig::evaluation {

/// One thread's counts of found, fake and cloned tracks, and its histograms of their errors.
class TrackCounter {
 public:
  /// The edges between intervals of pT in MeV/c, of the polar angle in degrees, and of the radius of origin
  /// in mm.
  using Edges = std::array<std::span<const double>, 3>;

  /// The chamber and the edges must outlive the counter.
  TrackCounter(const Chamber& chamber, const Edges& edges);

  /// `out` is the output for `in`, with both hits and tracks. `draw` is the event's, as Tally has it.
  void count(const Frame& in, const Frame& out, std::size_t event, std::uint64_t draw);
  TrackCounter& operator+=(const TrackCounter& other);
  TrackingFigures figures() const;

 private:
  /// A value of each quantity that has edges, or NaN where it is unknown.
  using Place = std::array<double, 3>;
  using Errors = std::array<ErrorHistogram, fitted_quantities.size()>;

  /// The group of all particles, and the group of each interval that holds this place.
  std::vector<std::size_t> groups_at(const Place& place) const;
  void count_particle(const Frame& in, const TrackMatching& matching, const TrackMatching::Particle& particle,
                      std::span<std::uint64_t> counts);
  void count_track(const Frame& in, const TrackMatching& matching, std::size_t track,
                   std::span<std::uint64_t> counts) const;
  TrackQuality quality_of(std::size_t group) const;
  std::vector<TrackQualityInterval> intervals_of(std::size_t axis) const;

  const Chamber& chamber_;
  Edges edges_;
  std::array<std::size_t, 4> first_group_;  ///< For each quantity, and then the number of groups.
  Tally tally_;
  std::vector<Errors> errors_;  ///< By group.
};

}  // namespace mdctrig::evaluation
