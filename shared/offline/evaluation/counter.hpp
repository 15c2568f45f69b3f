#pragma once

#include <optional>
#include <ranges>

#include "mdctrig/evaluation/attribution.hpp"
#include "mdctrig/evaluation/crossings.hpp"
#include "mdctrig/evaluation/hit_counts.hpp"
#include "mdctrig/evaluation/layout.hpp"

namespace mdctrig::evaluation {

/// An event's place in the file, which depends on the events before it.
struct EventPlace {
  std::uint64_t index;
  std::uint64_t draw;  ///< See Tally::of_draw.
};

/// Counts what the chain did to the events of one thread.
class Counter {
 public:
  Counter(const Backend& backend, const Rule& rule, const EvaluationSettings& settings, const Layout& layout);

  /// Counts one frame. `out` is the chain's output for `in`, with both hits and segments, decided without the
  /// prescale.
  /// `decided` is what a menu leaves of `out`, or `out` itself.
  void count(const Frame& in, const Frame& out, const Frame& decided, std::span<const EventPlace> places);
  const Tally& tally() const { return tally_; }

 private:
  /// The library's templates alone, with a segment for each window that fires.
  struct Windows {
    Windows(const Backend& backend, const Rule& whole);

    Rule rule;
    Filter filter;
    Attribution attribution{rule};
    Bytes output;
  };

  void add(const Layout::Hits& counters, std::uint64_t hits, std::uint64_t signal);
  void add(const Layout::Tracks& counters, std::uint64_t hits, std::uint64_t kept);
  void count_bytes(const Frame& in, const Frame& out, std::size_t event);
  void count_hits(const Frame& in, const Frame& out, std::size_t event);
  void count_crossings(const Frame& in, const Frame& out, std::size_t event);
  void count_track(const Frame& in, std::size_t hit, std::uint64_t hits, std::uint64_t kept);
  void count_templates(const Frame& in, const Frame& out, std::size_t event);
  void count_clusters(const Frame& in, std::size_t event);

  const Chamber& chamber_;
  const Conditions& conditions_;
  const EvaluationSettings& settings_;
  const Layout& layout_;
  std::vector<Forward> compared_ =
      compared_forwards | std::views::transform(Forward::parse) | std::ranges::to<std::vector>();
  Tally tally_;
  HitCounts hits_;
  CrossingCounter crossings_;
  std::optional<Windows> windows_;

  // These describe the event that is being counted.
  std::span<std::uint64_t> counts_;
  bool labelled_ = false;
  bool whole_ = false;
};

}  // namespace mdctrig::evaluation
