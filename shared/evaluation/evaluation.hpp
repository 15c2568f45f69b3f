// How well a rule filters a sample. Every ratio is of the hits in the file, that is, after any efficiency
// loss.
#pragma once

#include <string>
#include <vector>

#include "mdctrig/evaluation/bootstrap.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/filter/rule.hpp"

namespace mdctrig {

struct HitFigures {
  std::uint64_t hits;
  std::uint64_t signal_hits;
  std::uint64_t background_hits;
  Figure signal_retention;      ///< Equation 30.
  Figure output_fraction;       ///< Equation 31.
  Figure background_rejection;  ///< Equation 32.
};

/// Of the tracks that have a hit, with pT from `pt_min` up to `pt_max`.
struct TrackFigures {
  double pt_min;
  double pt_max;
  std::uint64_t tracks;
  std::uint64_t hits;
  Figure hit_on_track_efficiency;  ///< Of all their hits together.
  Figure mean_track_efficiency;    ///< Each track counting once, however long it curls.
  Figure losing_over_a_tenth;
};

/// What a template alone keeps is what the library would lose without it. All are means for an event.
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
  std::uint64_t whole_events;     ///< Went on unfiltered. Their hits count as kept.
  HitFigures total;
  TrackFigures all_tracks;
  Figure background_to_signal;
  Figure segments_per_event;
  Figure bytes_out_per_byte_in;  ///< As the daemon's frames have them, without frame headers and truth.
  std::vector<HitFigures> by_superlayer;
  std::vector<TrackFigures> by_pt;  ///< Empty without pt_mev.
  std::vector<TemplateFigures> by_template;
  std::vector<ClusterFigures> clusters;  ///< Of the input's background, if asked for.
};

struct EvaluationSettings {
  /// The edges between pT intervals, in MeV/c. The first interval starts at 0 and the last has no end.
  std::vector<double> pt_edges{50, 80, 110, 120, 130, 150, 200, 300, 400, 600, 800, 1000, 1500};
  bool clusters = false;
  unsigned threads = 1;
  ReadOptions reading{.reads_truth = true};
};

/// Streams an event file through `rule`. The result does not depend on the number of threads.
Evaluation evaluate(const std::string& path, const Backend& backend, const Rule& rule,
                    const EvaluationSettings& settings);

}  // namespace mdctrig
