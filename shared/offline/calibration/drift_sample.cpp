#include "mdctrig/calibration/drift_sample.hpp"

#include "mdctrig/tracking/track_helix.hpp"

namespace mdctrig {
namespace {

/// More tracks would take longer, and improve no resolution.
constexpr std::size_t most_tracks = 4000;

}  // namespace

DriftSample::DriftSample(const Chamber& chamber, double field_tesla, std::span<const TimedHits> events)
    : chamber_(chamber), field_tesla_(field_tesla) {
  const TrackerSetup setup(chamber, field_tesla, std::nullopt);
  std::vector<std::uint8_t> found_track;
  for (const auto& [wires, tdc] : events) {
    if (tracks_.size() >= most_tracks) break;
    found_track.resize(wires.size());
    for (const FoundTrack& track : tracker_.find(setup, wires, {}, found_track).value_or({})) {
      if (!is_long_and_stiff(track)) continue;
      TimedHits& own = tracks_.emplace_back();
      for (std::size_t hit = 0; hit < wires.size(); ++hit) {
        if (found_track[hit] != track.found_track) continue;
        own.wires.push_back(wires[hit]);
        own.tdc.push_back(tdc[hit]);
      }
    }
  }
}

/// Scattering would blur a slow track's distances, and a short track's fit is poor.
bool DriftSample::is_long_and_stiff(const FoundTrack& track) const {
  const double outer_radius = chamber_.layers().back().radius_mm;
  return 2 * track.layers >= std::ssize(chamber_.layers()) &&
         track.pt_mev >= bending_per_tesla * std::abs(field_tesla_) * outer_radius;
}

DriftSample::Fit DriftSample::fit(const std::optional<DriftRelation>& relation) {
  const TrackerSetup setup(chamber_, field_tesla_, relation);
  Fit result;
  std::vector<std::uint8_t> found_track;
  for (const auto& [wires, tdc] : tracks_) {
    found_track.resize(wires.size());
    const std::span found = tracker_.find(setup, wires, tdc, found_track).value_or({});
    if (found.size() != 1 || !is_long_and_stiff(found[0]) || (relation && !found[0].timed)) continue;
    const TrackHelix helix(found[0], field_tesla_);
    const double start_tdc = relation ? found[0].t0_ns * relation->tdc_per_ns : 0;
    for (std::size_t hit = 0; hit < wires.size(); ++hit)
      if (found_track[hit] != 0)
        result.hits.push_back(
            {layer_of(wires[hit]), tdc[hit] - start_tdc, helix.approach(chamber_, wires[hit]).distance_mm});
    result.mean_start_ns += (found[0].t0_ns - result.mean_start_ns) / static_cast<double>(++result.tracks);
  }
  return result;
}

}  // namespace mdctrig
