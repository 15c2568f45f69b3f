#include "mdctrig/evaluation/curve.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "mdctrig/retention/retention.hpp"

namespace mdctrig {
namespace {

/// Labelled frames in memory, and the chain to try thresholds on them with.
class Trials {
 public:
  Trials(EventReader reader, const Backend& backend, const Rule& rule)
      : backend_(backend), rule_(rule), filter_(backend, rule.chamber(), Forward::hits) {
    for (std::uint64_t events = 0; events < curve_events;) {
      Bytes bytes;
      if (!reader.read(bytes)) break;
      if (!view_frame(bytes).has(content::track)) continue;
      events += view_frame(bytes).header.events;
      frames_.push_back(std::move(bytes));
    }
  }

  /// On about the first `events`. A figure is NaN without hits to give it.
  CurvePoint at(std::int32_t threshold, std::uint64_t events = curve_events) {
    const Rule rule(backend_, rule_.library().with_threshold(threshold),
                    rule_.conditions().without_prescale());
    Count signal;
    Count background;
    const auto tally = [&](const Frame& frame, std::size_t event, double Count::* side) {
      const auto tracks = frame.track.subspan(frame.hit_begin[event], frame.wires_of(event).size());
      const auto noise = static_cast<double>(std::ranges::count(tracks, 0));
      background.*side += noise;
      signal.*side += tracks.size() - noise;
    };
    std::uint64_t done = 0;
    for (auto bytes = frames_.begin(); bytes != frames_.end() && done < events; ++bytes) {
      const Frame in = view_frame(*bytes);
      output_.clear();
      done += filter_.run(rule, {&in, 1}, output_).events;
      const Frame out = view_frame(output_);
      for (std::size_t event = 0; event < in.header.events; ++event) {
        if ((out.flags[event] & flag::unjudged) != 0) continue;
        tally(in, event, &Count::hits);
        tally(out, event, &Count::kept);
      }
    }
    return {threshold, signal.kept / signal.hits, background.lost() / background.hits};
  }

 private:
  const Backend& backend_;
  const Rule& rule_;
  Filter filter_;
  std::vector<Bytes> frames_;
  Bytes output_;
};

}  // namespace

std::vector<CurvePoint> threshold_curve(const std::string& path, const Backend& backend, const Rule& rule,
                                        const ReadOptions& reading) {
  if (rule.library().network() == nullptr) return {};
  Trials trials(EventReader(path, rule.chamber(), reading), backend, rule);
  const CurvePoint loosest = trials.at(-network::max_score);
  if (std::isnan(loosest.retention) || std::isnan(loosest.rejection)) return {};

  // Scores have no fixed scale, so a few events first show where the curve bends.
  constexpr std::uint64_t few = 500;
  const std::uint64_t pilot_events =
      std::isnan(trials.at(-network::max_score, few).retention) ? curve_events : few;
  const auto first_threshold_past = [&](auto within) {
    return *std::ranges::partition_point(
        std::views::iota(-network::max_score, network::max_score - 1),
        [&](std::int32_t threshold) { return within(trials.at(threshold, pilot_events)); });
  };
  const CurvePoint pilot = trials.at(-network::max_score, pilot_events);
  const std::int32_t low = first_threshold_past(
      [&](const CurvePoint& point) { return point.retention > pilot.retention - 0.0003; });
  const std::int32_t high =
      first_threshold_past([&](const CurvePoint& point) { return point.retention > pilot.retention - 0.05; });

  constexpr int steps = 20;
  std::set<std::int32_t> thresholds{rule.library().network()->threshold};
  for (int step = 0; step <= steps; ++step) thresholds.insert(low + (high - low) * step / steps);
  std::vector<CurvePoint> curve{loosest};
  for (const std::int32_t threshold : thresholds) {
    if (threshold > loosest.threshold) curve.push_back(trials.at(threshold));
  }
  return curve;
}

}  // namespace mdctrig
