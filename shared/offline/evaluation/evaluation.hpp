// How well a rule filters a sample. Every ratio counts the hits in the file, so hits that the detector missed
// do not count as lost.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "mdctrig/evaluation/menu_counter.hpp"
#include "mdctrig/evaluation/track_quality.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/filter/filter.hpp"
#include "mdctrig/retention/tally.hpp"

namespace mdctrig {

/// The edges between intervals of the polar angle, in degrees, and of the radius of origin, in mm.
inline constexpr std::array<double, 11> theta_edges{20, 30, 45, 60, 75, 90, 105, 120, 135, 150, 160};
inline constexpr std::array<double, 11> origin_edges{10, 50, 100, 200, 300, 400, 500, 600, 650, 700, 750};

struct ParticleType {
  std::int64_t pdg;
  std::string_view name;
};
/// Each stands for its antiparticle too.
inline constexpr std::array<ParticleType, 5> particle_types{
    {{11, "electron"}, {13, "muon"}, {211, "pion"}, {321, "kaon"}, {2212, "proton"}}};

/// From this pT up, in MeV/c, a track crosses each superlayer once and steeply.
inline constexpr double crossing_pt = 200;
/// Crossings are counted only in this many events from the start of a file, since counting them takes as long
/// as the chain does.
inline constexpr std::uint64_t crossing_events = 5000;

/// The values of --forward whose data volumes a report compares.
inline constexpr std::array<std::string_view, 3> compared_forwards{"both", "hits", "segments"};

struct HitFigures {
  std::uint64_t hits;
  std::uint64_t signal_hits;
  std::uint64_t background_hits;
  Figure signal_retention;      ///< Equation 30.
  Figure output_fraction;       ///< Equation 31.
  Figure background_rejection;  ///< Equation 32.
};

/// The figures of a group of tracks: those with some quantity from `min` up to `max`, or those of one
/// particle type. Only tracks that have a hit count.
struct TrackFigures {
  std::string name;
  double min;
  double max;
  std::uint64_t tracks;
  std::uint64_t hits;
  Figure hit_on_track_efficiency;  ///< The share of all the tracks' hits that is kept.
  Figure mean_track_efficiency;    ///< The mean of each track's share, so a long curler counts only once.
  Figure losing_over_a_tenth;
  Figure losing_over_half;
};

/// The figures of one template, as means for an event. Its *sole* hits are those that no other template
/// keeps, so the library would lose them without this template.
struct TemplateFigures {
  Figure firings;
  Figure sole_hits;
  Figure sole_signal;
  Figure sole_background;
};

struct ClusterFigures {
  int size_min;
  int size_max;  ///< Inclusive; 0 for no limit.
  Figure share_of_hits;
};

struct Evaluation {
  std::uint64_t events;
  std::uint64_t labelled_events;  ///< Signal and background are counted in these alone.
  /// Events that the daemon would pass on unfiltered. Only the byte counts show that.
  std::uint64_t whole_events;
  /// Events with the recorded background of an earlier event. Errors count such events as one.
  std::uint64_t repeated_events;
  HitFigures total;
  TrackFigures all_tracks;
  std::optional<TrackingFigures> tracking;  ///< If the rule finds tracks.
  std::optional<MenuFigures>
      menu;  ///< If the rule has one. The other figures, but for the bytes, are before it.
  Figure background_to_signal;
  Figure segments_per_event;
  /// The number of segments that hold a hit of a track above `crossing_pt`, for each superlayer in which the
  /// track keeps a hit.
  Figure segments_per_crossing;
  /// Counts bytes as the daemon's frames have them, without frame headers and truth.
  Figure bytes_out_per_byte_in;
  /// The same ratio for each of `compared_forwards`.
  std::array<Figure, compared_forwards.size()> bytes_by_forward;
  std::vector<HitFigures> by_superlayer;
  /// The tracks by a truth column. Each of these four is empty if the file lacks its column.
  std::vector<TrackFigures> by_pt;
  std::vector<TrackFigures> by_theta;
  std::vector<TrackFigures> by_origin;
  std::vector<TrackFigures> by_particle;
  std::vector<TemplateFigures> by_template;  ///< If asked for.
  std::vector<ClusterFigures> clusters;      ///< The clusters of the input's background, if asked for.
};

struct EvaluationSettings {
  /// The edges between pT intervals, in MeV/c. The first interval starts at 0 and the last has no end.
  std::vector<double> pt_edges{50, 80, 110, 120, 130, 150, 200, 300, 400, 600, 800, 1000, 1500};
  Forward forward = Forward::both;
  bool by_template = false;
  bool clusters = false;
  unsigned threads = 1;
  ReadOptions reading{.reads_truth = true};
};

/// Streams an event file through `rule`. The result does not depend on the number of threads.
Evaluation evaluate(const std::string& path, const Backend& backend, const Rule& rule,
                    const EvaluationSettings& settings);

}  // namespace mdctrig
