#pragma once

#include <optional>
#include <ranges>

#include "mdctrig/evaluation/attribution.hpp"
#include "mdctrig/evaluation/crossings.hpp"
#include "mdctrig/evaluation/hit_counts.hpp"
#include "mdctrig/evaluation/layout.hpp"

namespace mdctrig::evaluation {

/// What is known of an event from those before it in the file.
struct EventPlace {
  std::uint64_t index;
  std::uint64_t draw;  ///< See Tally::of_draw.
};

/// One thread's counting of what the chain did.
class Counter {
 public:
  Counter(const Backend& backend, const Rule& rule, const EvaluationSettings& settings, const Layout& layout);

  /// `out` has both hits and segments, and was decided without the prescale.
  void count(const Frame& in, const Frame& out, std::span<const EventPlace> places);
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

  // Of the event being counted.
  std::span<std::uint64_t> counts_;
  bool labelled_ = false;
  bool whole_ = false;
};

}  // namespace mdctrig::evaluation
