#pragma once

#include <vector>

#include "mdctrig/simulation/detector.hpp"
#include "mdctrig/simulation/random.hpp"
#include "mdctrig/simulation/readout.hpp"

namespace mdctrig {

/// Background arises at any time in this range, in ns from the collision, and then drifts.
inline constexpr double background_start = -500;
inline constexpr double background_end = 500;

/// The mean number of a superlayer's wires that nominal background hits in an event, before any efficiency.
double nominal_background_hits(const Chamber& chamber, int superlayer);

/// Machine background: independent sources of several shapes, each at a Poisson rate.
class Background {
 public:
  enum class Origin { beam, luminosity };
  enum class Shape { single, arc, cluster, curler, pair_electron };
  struct Source {
    Origin origin;
    Shape shape;
    int superlayer;
    double rate = 0;  ///< The mean number of emissions in an event, at nominal background.
    double hits = 0;  ///< The mean number of cells that one emission hits.
  };

  /// Simulates each source in this detector, to find the rates that give the nominal number of hits.
  explicit Background(Detector detector);

  /// Adds `multiple` times the nominal background. The stream `charges` is used only for ionisation, so it
  /// has no effect on which wires are hit.
  void add(double multiple, Random& random, Random& charges, Readout& readout) const;
  std::span<const Source> sources() const { return sources_; }

 private:
  void emit(const Source& source, Random& random, Random& charges, Readout& readout) const;
  /// Returns the mean number of cells that one emission hits in each superlayer. Sets `source.hits` to their
  /// sum.
  std::vector<double> measure(Source& source, Readout& readout) const;

  Detector detector_;
  std::vector<Source> sources_;
};

}  // namespace mdctrig
