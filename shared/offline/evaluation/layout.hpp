// Where each of an evaluation's counters lies in a Tally.
#pragma once

#include <algorithm>
#include <array>

#include "mdctrig/evaluation/evaluation.hpp"

namespace mdctrig::evaluation {

/// Sums of fractions are kept in whole units of this size, so that their order does not matter.
inline constexpr std::uint64_t fraction_units = 1 << 24;
inline constexpr int cluster_bins = 6;  // 1, 2, 3 to 4, 5 to 8, 9 to 16, more.

struct Layout {
  struct Hits {
    std::size_t all, signal, background;
  };
  struct Flow {
    Hits in, out;
  };
  struct Tracks {
    std::size_t tracks, hits, kept, efficiency, losing_a_tenth, losing_half;
  };
  struct Template {
    std::size_t firings;
    Hits sole;
  };

  Layout(const Library& library, const EvaluationSettings& settings)
      : superlayers(library.chamber().superlayers().size()),
        pt(settings.pt_edges.size() + 1),
        templates(settings.by_template ? library.templates().size() : 0) {
    std::ranges::generate(superlayers, [&] { return next_flow(); });
    for (const std::span<Tracks> intervals : {std::span<Tracks>(pt), {theta}, {origin}, {particle}})
      std::ranges::generate(intervals, [&] { return next_tracks(); });
    std::ranges::generate(templates, [&] { return Template{size++, next_hits()}; });
    std::ranges::generate(cluster_hits, [&] { return size++; });
  }
  Hits next_hits() { return {size++, size++, size++}; }
  Flow next_flow() { return {next_hits(), next_hits()}; }
  Tracks next_tracks() { return {size++, size++, size++, size++, size++, size++}; }

  std::size_t size = 0;
  std::size_t events = size++, labelled_events = size++, whole_events = size++, segments = size++;
  std::size_t crossings = size++, crossing_segments = size++, clustered_hits = size++;
  std::size_t bytes_in = size++;
  std::size_t bytes_out = size++;  ///< With the settings' Forward.
  std::array<std::size_t, compared_forwards.size()> bytes_by_forward{size++, size++, size++};
  Flow total = next_flow();
  Tracks all_tracks = next_tracks();
  std::vector<Flow> superlayers;
  std::vector<Tracks> pt;
  std::array<Tracks, theta_edges.size() + 1> theta{};
  std::array<Tracks, origin_edges.size() + 1> origin{};
  std::array<Tracks, particle_types.size() + 1> particle{};
  std::vector<Template> templates;
  std::array<std::size_t, cluster_bins> cluster_hits{};
};

}  // namespace mdctrig::evaluation
