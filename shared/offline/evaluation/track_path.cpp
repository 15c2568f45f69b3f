#include "mdctrig/evaluation/track_path.hpp"

#include <algorithm>
#include <numbers>

#include "mdctrig/tracking/track_helix.hpp"

namespace mdctrig {

std::vector<Position> track_path(const Chamber& chamber, double field_tesla, const Frame& event,
                                 std::size_t row) {
  const FoundTrack track = event.track_at(row);
  const TrackHelix helix(track, field_tesla);
  const double outer_radius = chamber.layers().back().radius_mm;
  std::vector<double> arcs;
  for (std::size_t hit = 0; hit < event.found_track.size(); ++hit)
    if (event.found_track[hit] == track.found_track && chamber.has(event.wires[hit]))
      arcs.push_back(helix.approach(chamber, event.wires[hit]).arc);
  if (arcs.empty()) arcs = {0, std::min(helix.turn_length(), 2 * std::numbers::pi * outer_radius)};
  // A track that may come from the beam pipe is drawn from there.
  if (track.first_layer < chamber.superlayers().front().rows) arcs.push_back(0);

  const auto [first, last] = std::ranges::minmax(arcs);
  constexpr int steps = 120;
  std::vector<Position> path;
  for (int step = 0; step <= steps; ++step) {
    const Position point = helix.position(std::lerp(first, last, static_cast<double>(step) / steps));
    if (std::hypot(point.x_mm, point.y_mm) < 1.02 * outer_radius)
      path.push_back(point);
    else if (!path.empty())
      break;
  }
  return path;
}

}  // namespace mdctrig
