// The retention of raw events, measured without truth by a TrackProbe.
#pragma once

#include "mdctrig/evaluation/evaluation.hpp"

namespace mdctrig {

struct Efficiency {
  struct Part {
    std::uint64_t tracks;
    std::uint64_t hits;
    Figure retention;
  };

  std::uint64_t events;  ///< Those that the chain could judge.
  Part all;
  std::vector<Part> by_superlayer;
  std::vector<double> pt_edges;
  std::vector<Part> by_pt;  ///< From 0 to the first edge, and so on. The last has no end.

  std::string text() const;
  std::string json() const;
};

/// Of `settings`, only the pT edges, the threads and the options for reading count. Throws if the field is
/// unknown, or the file has no event that can be judged.
Efficiency measure_efficiency(const std::string& path, const Library& library, const Conditions& conditions,
                              EvaluationSettings settings);

}  // namespace mdctrig
