#include "mdctrig/evaluation/track_matching.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>

namespace mdctrig {

TrackMatching::TrackMatching(const Frame& in, const Frame& out, std::size_t event) {
  struct Labelled {
    std::size_t particle;
    std::uint64_t layers = 0;  ///< A bit for each layer.
  };
  std::map<std::int32_t, Labelled> by_label;
  for (auto [hit, end] = in.rows_of(Table::hits, event); hit < end; ++hit) {
    if (in.track[hit] == 0) continue;
    const auto [entry, is_new] = by_label.try_emplace(in.track[hit], particles.size());
    if (is_new) particles.push_back({hit});
    entry->second.layers |= std::uint64_t{1} << layer_of(in.wires[hit]);
    ++signal_hits;
  }
  for (const auto [particle, layers] : by_label | std::views::values)
    particles[particle].layers = std::popcount(layers);

  for (auto [row, end] = out.rows_of(Table::tracks, event); row < end; ++row)
    tracks.push_back({out.track_at(row)});
  std::vector<int> shared_hits(tracks.size() * particles.size());  // By track, and then by particle.
  for (auto [hit, end] = out.rows_of(Table::hits, event); hit < end; ++hit) {
    if (out.found_track[hit] == 0 || out.track[hit] == 0) continue;
    ++shared_hits[(out.found_track[hit] - 1) * particles.size() + by_label.at(out.track[hit]).particle];
    ++signal_hits_on_tracks;
  }
  for (std::size_t track = 0; track < tracks.size(); ++track)
    for (std::size_t particle = 0; particle < particles.size(); ++particle) {
      const int hits = tracks[track].fit.hits;
      if (3 * shared_hits[track * particles.size() + particle] < 2 * hits) continue;
      tracks[track].particle = particle;
      std::optional<std::size_t>& longest = particles[particle].track;
      if (!longest || hits > tracks[*longest].fit.hits) longest = track;
    }
}

}  // namespace mdctrig
