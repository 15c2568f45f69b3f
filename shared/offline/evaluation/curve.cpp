#include "mdctrig/evaluation/curve.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "mdctrig/retention/scored_hits.hpp"

namespace mdctrig {

std::vector<CurvePoint> threshold_curve(const std::string& path, const Backend& backend, const Rule& rule,
                                        const ReadOptions& reading) {
  if (rule.library().network() == nullptr) return {};
  // Scores have no fixed scale. So a pilot sample, the first frames of the file, is used to find the range of
  // thresholds in which the curve bends.
  constexpr std::uint64_t least_pilot = 500;
  std::size_t pilot_events = 0;
  ScoredHits signal;
  ScoredHits background;
  Filter filter(backend, rule.chamber());
  Buffer<Verdict> verdicts;
  EventReader reader(path, rule.chamber(), reading);
  for (std::uint64_t events = 0; events < curve_events;) {
    const std::optional<Frame> frame = reader.next();
    if (!frame) break;
    if (!frame->has(content::track)) continue;
    filter.judge(rule, *frame, verdicts);
    for (std::size_t event = 0; event < frame->header.events; ++event) {
      const auto own = std::span(verdicts).subspan(frame->hit_begin[event], frame->wires_of(event).size());
      if (own.empty() || own[0].fate == Fate::unjudged) continue;
      const auto tracks = frame->track.subspan(frame->hit_begin[event]);
      signal.add(0, own, [&](std::size_t hit) { return tracks[hit] != 0; });
      background.add(0, own, [&](std::size_t hit) { return tracks[hit] == 0; });
    }
    if (events < least_pilot) pilot_events = signal.events();
    events += frame->header.events;
  }

  const auto retention = [&](std::int32_t threshold, std::size_t events = SIZE_MAX) {
    return share_kept(signal.at(threshold, events)).value;
  };
  const auto point = [&](std::int32_t threshold) {
    const Count noise = total_of(background.at(threshold));
    return CurvePoint{threshold, retention(threshold), noise.lost() / noise.hits};
  };
  std::vector curve{point(-network::max_score)};
  if (std::isnan(curve[0].retention) || std::isnan(curve[0].rejection)) return {};
  if (std::isnan(retention(-network::max_score, pilot_events))) pilot_events = SIZE_MAX;

  const auto first_threshold_losing = [&, most = retention(-network::max_score, pilot_events)](double loss) {
    return *std::ranges::partition_point(
        std::views::iota(-network::max_score, network::max_score - 1),
        [&](std::int32_t threshold) { return retention(threshold, pilot_events) > most - loss; });
  };
  const std::int32_t low = first_threshold_losing(0.0003);
  const std::int32_t high = first_threshold_losing(0.05);

  constexpr int steps = 20;
  std::set<std::int32_t> thresholds{rule.library().network()->threshold};
  for (int step = 0; step <= steps; ++step) thresholds.insert(low + (high - low) * step / steps);
  for (const std::int32_t threshold : thresholds)
    if (threshold > -network::max_score) curve.push_back(point(threshold));
  return curve;
}

}  // namespace mdctrig
