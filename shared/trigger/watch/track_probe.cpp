#include "mdctrig/watch/track_probe.hpp"

#include <numbers>
#include <ranges>

#include "mdctrig/tracking/track_helix.hpp"

namespace mdctrig {

TrackProbe::TrackProbe(const Library& library, const Conditions& conditions)
    : rule_(*backend_, library, conditions),
      filter_(*backend_, library.chamber()),
      setup_(library.chamber(), required_field(library.chamber(), conditions), std::nullopt),
      is_masked_(max_layers * max_wires),
      least_layers_(std::min<int>(probe_layers, library.chamber().layers().size() * 3 / 4)) {
  for (const Wire wire : conditions.noisy) is_masked_[wire] = true;
  for (const Wire wire : conditions.dead) is_masked_[wire] = true;
}

void TrackProbe::probe(const Frame& frame,
                       const std::function<void(std::size_t, std::span<const ProbedTrack>)>& visit) {
  filter_.judge(rule_, frame, verdicts_);
  for (std::size_t event = 0; event < frame.header.events; ++event) {
    const std::span wires = frame.wires_of(event);
    const std::span verdicts = std::span(verdicts_).subspan(frame.hit_begin[event], wires.size());
    if (!verdicts.empty() && verdicts[0].fate == Fate::unjudged) continue;
    probe_event(wires, verdicts);
    visit(event, tracks_);
  }
}

void TrackProbe::probe_event(std::span<const Wire> wires, std::span<const Verdict> verdicts) {
  wires_.clear();
  kept_.clear();
  for (const auto [wire, verdict] : std::views::zip(wires, verdicts)) {
    if (is_masked_[wire]) continue;
    wires_.push_back(wire);
    kept_.push_back(verdict.fate == Fate::kept);
  }
  found_track_.resize(wires_.size());
  tracks_.clear();
  for (const FoundTrack& track :
       tracker_.find(setup_, wires_, {}, found_track_).value_or(std::span<const FoundTrack>())) {
    if (track.layers < least_layers_) continue;
    tracks_.push_back(count_along(track));
  }
}

// This counts the hits in the cells that the fitted track crosses. The hits that the finder gave the track
// would not do: it takes some background beside the track, and misses hits that lie beyond a dead superlayer.
ProbedTrack TrackProbe::count_along(const FoundTrack& track) const {
  constexpr double half_diagonal = std::numbers::sqrt2 / 2;  // Of a cell, in cell widths.
  const Chamber& chamber = rule_.chamber();
  const TrackHelix helix(track, setup_.field_tesla());
  ProbedTrack probed{track.pt_mev};
  for (const auto [wire, kept] : std::views::zip(wires_, kept_)) {
    const Layer& layer = chamber.layers()[layer_of(wire)];
    const double cell_mm = 2 * std::numbers::pi * layer.radius_mm / layer.wires;
    if (const auto [arc, distance_mm] = helix.approach(chamber, wire);
        arc > 0 && distance_mm < half_diagonal * cell_mm)
      probed.by_superlayer[layer.superlayer] += {1, kept ? 1.0 : 0.0};
  }
  return probed;
}

}  // namespace mdctrig
