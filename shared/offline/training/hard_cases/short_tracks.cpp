// Tracks of particles that stop, decay or are born inside the chamber, cut out of whole tracks.
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "mdctrig/training/hard_cases/draft.hpp"

namespace mdctrig::train::hard {
namespace {

/// A piece of fewer layers cannot be told from a cluster of background.
constexpr int fewest_layers = 6;
/// A network misses the rest of a track within about two superlayers of a cut.
constexpr int layers_at_risk = 12;
/// A track with more hits than this for each layer curls, and cutting it by layers would leave loose arcs.
constexpr int most_hits_a_layer = 2;

/// A track's hits, from the innermost layer outward.
using Track = std::vector<DraftHit>;

int first_layer(const Track& track) { return layer_of(track.front().wire); }
int last_layer(const Track& track) { return layer_of(track.back().wire); }
int layers_of(const Track& track) { return last_layer(track) - first_layer(track) + 1; }

/// Takes all tracks out of the event, and returns those that can be cut.
std::vector<Track> take_tracks(Draft& draft) {
  std::map<std::int32_t, Track> by_number;
  for (const DraftHit& hit : draft.hits)
    if (is_signal(hit.label)) by_number[hit.track].push_back(hit);
  std::erase_if(draft.hits, [](const DraftHit& hit) { return is_signal(hit.label); });

  std::vector<Track> tracks;
  for (auto& [number, track] : by_number) {
    std::ranges::sort(track, {}, &DraftHit::wire);
    const int layers = layers_of(track);
    if (layers > fewest_layers && std::ssize(track) <= most_hits_a_layer * layers)
      tracks.push_back(std::move(track));
  }
  return tracks;
}

/// The number of layers to leave of a track. The shortest pieces are the hardest, so they are drawn most.
int draw_length(const Track& track, Draft& draft) {
  const int longest = layers_of(track) - 1;
  const std::array limits{fewest_layers, layers_at_risk, longest};
  return draft.between(fewest_layers, std::min(limits[draft.random.below(limits.size())], longest));
}

/// Whether a piece crosses some superlayer, but for one layer. A few layers each of two superlayers look like
/// two clusters, and a network that kept those would keep much background.
bool crosses_a_superlayer(const Track& piece, const Chamber& chamber) {
  return !piece.empty() && std::ranges::any_of(chamber.superlayers(), [&](const Superlayer& superlayer) {
    const int first = std::max(first_layer(piece), superlayer.first_layer);
    const int end = std::min(last_layer(piece) + 1, superlayer.first_layer + superlayer.rows);
    return end - first >= superlayer.rows - 1;
  });
}

/// The hits in `length` layers from `first` on, or none if they cross no superlayer. Those near the layer
/// `cut` are labelled as at risk.
Track piece_of(const Track& track, int first, int length, int cut, const Draft& draft) {
  Track piece;
  for (DraftHit hit : track) {
    const int layer = layer_of(hit.wire);
    if (layer < first || layer >= first + length) continue;
    if (std::abs(layer - cut) < layers_at_risk) hit.label = draft.at_risk;
    piece.push_back(hit);
  }
  return crosses_a_superlayer(piece, draft.chamber) ? piece : Track();
}

Track outer_piece(const Track& track, Draft& draft) {
  const int length = draw_length(track, draft);
  const int first = last_layer(track) - length + 1;
  return piece_of(track, first, length, first, draft);
}

/// The wire of the same layer that is nearest to this one's image in the plane at `azimuth`.
Wire image_of(Wire wire, double azimuth, const Chamber& chamber) {
  const int wires = chamber.layers()[layer_of(wire)].wires;
  const auto turn = std::lround((azimuth - chamber.azimuth(wire)) * wires / std::numbers::pi);
  return make_wire(layer_of(wire), static_cast<int>(((number_of(wire) + turn) % wires + wires) % wires));
}

}  // namespace

void end_tracks_early(Draft& draft) {
  for (const Track& track : take_tracks(draft)) {
    const int first = first_layer(track);
    const int length = draw_length(track, draft);
    draft.hits.append_range(piece_of(track, first, length, first + length - 1, draft));
  }
}

void start_tracks_late(Draft& draft) {
  for (const Track& track : take_tracks(draft)) draft.hits.append_range(outer_piece(track, draft));
}

/// The rest of the track is gone, as when the neighbouring superlayers are dead or wrongly cabled.
void leave_one_superlayer(Draft& draft) {
  for (const Track& track : take_tracks(draft)) {
    const DraftHit& hit = track[draft.random.below(static_cast<int>(track.size()))];
    const Superlayer& left = draft.chamber.superlayers()[draft.superlayer_of(hit)];
    draft.hits.append_range(piece_of(track, left.first_layer, left.rows, left.first_layer, draft));
  }
}

/// A track's mirror image about its first hit is the track of the opposite charge from the same point.
void make_decay_pairs(Draft& draft) {
  for (const Track& track : take_tracks(draft)) {
    const Track piece = outer_piece(track, draft);
    if (piece.empty()) continue;
    const double vertex = draft.chamber.azimuth(piece.front().wire);
    // The point lies anywhere in the first hit's cell.
    const double cell = 2 * std::numbers::pi / draft.chamber.layers()[first_layer(piece)].wires;
    const double plane = vertex + cell * draft.random.uniform(-0.5, 0.5);
    for (DraftHit hit : piece) {
      draft.hits.push_back(hit);
      hit.wire = image_of(hit.wire, plane, draft.chamber);
      draft.hits.push_back(hit);
    }
  }
}

}  // namespace mdctrig::train::hard
