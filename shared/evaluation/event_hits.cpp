#include "mdctrig/evaluation/event_hits.hpp"

#include <algorithm>
#include <bit>

namespace mdctrig::evaluation {
namespace {

/// Visits four far-apart hits at a time. Neighbours mostly share a counter, and would wait for each other.
template <class Visit>
void interleaved(std::size_t hits, Visit visit) {
  const std::size_t quarter = hits / 4;
  for (std::size_t i = 0; i < quarter; ++i) {
    for (std::size_t part = 0; part < 4; ++part) visit(i + part * quarter);
  }
  for (std::size_t i = 4 * quarter; i < hits; ++i) visit(i);
}

}  // namespace

EventHits::EventHits(const Chamber& chamber)
    : chamber_(chamber),
      stride_(std::ranges::max(chamber.layers(), {}, &Layer::wires).wires),
      place_of_(max_layers * max_wires),
      owners_(chamber.layers().size() * stride_) {
  superlayer_of_layer_.fill(chamber.superlayers().size());
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer) {
    superlayer_of_layer_[layer] = chamber.layers()[layer].superlayer;
    for (int number = 0; number < chamber.layers()[layer].wires; ++number) {
      const Wire wire = make_wire(layer, number);
      place_of_[wire] = layer * stride_ + chamber.cell(wire).column;
    }
  }
}

/// For each of the event's hits, where `tracks_` has its track.
std::span<const std::int32_t> EventHits::indices(const Frame& frame, std::size_t event) {
  const std::size_t hits = frame.wires_of(event).size();
  if (!frame.has(content::track)) {
    renumbered_tracks_.assign(hits, 0);
    return renumbered_tracks_;
  }
  const auto numbers = frame.track.subspan(frame.hit_begin[event], hits);
  if (!renumbered_) return numbers;
  renumbered_tracks_.clear();
  for (const std::int32_t number : numbers)
    renumbered_tracks_.push_back(index_of_.try_emplace(number, index_of_.size()).first->second);
  tracks_.resize(std::max(tracks_.size(), index_of_.size()));
  return renumbered_tracks_;
}

void EventHits::count(const Frame& in, const Frame& out, std::size_t event) {
  tracks_[0] = {};
  for (const std::size_t index : present_) tracks_[index] = {};

  const std::size_t first = in.hit_begin[event];
  std::uint32_t bound = 0;  // No track's number is above it.
  if (in.has(content::track)) {
    for (const std::int32_t number : in.track.subspan(first, in.wires_of(event).size())) bound |= number;
  }
  renumbered_ = bound >= direct_tracks;
  if (renumbered_) index_of_ = {{0, 0}};

  std::span<const Wire> wires = in.wires_of(event);
  std::span<const std::int32_t> index = indices(in, event);
  Track* const tracks = tracks_.data();
  interleaved(wires.size(), [&](std::size_t i) {
    Track& track = tracks[index[i]];
    ++track.in[superlayer_of_layer_[layer_of(wires[i])]];
    track.hit = first + i;
  });
  wires = out.wires_of(event);
  index = indices(out, event);
  interleaved(wires.size(),
              [&](std::size_t i) { ++tracks[index[i]].out[superlayer_of_layer_[layer_of(wires[i])]]; });

  present_.clear();
  for (std::size_t i = 1; i < (renumbered_ ? index_of_.size() : bound + 1); ++i) {
    if (tracks[i].hit != Track::none) present_.push_back(i);
  }
}

std::size_t EventHits::segments_of(std::uint64_t tracks, const Frame& out, std::size_t event) {
  // A segment holds kept hits only, so every cell that is looked at below is written here.
  const std::span<const Wire> wires = out.wires_of(event);
  const std::span<const std::int32_t> index = indices(out, event);
  for (std::size_t i = 0; i < wires.size(); ++i) owners_[place_of_[wires[i]]] = index[i] < 64 ? index[i] : 0;

  std::size_t segments = 0;
  for (std::size_t i = out.segment_begin[event]; i < out.segment_begin[event + 1]; ++i) {
    const Superlayer& grid = chamber_.superlayers()[superlayer_of(out.segment_windows[i])];
    std::uint64_t inside = 0;
    for (Mask cells = out.segment_hits[i]; cells != 0; cells &= cells - 1) {
      const unsigned cell = std::countr_zero(cells);
      unsigned column = column_of(out.segment_windows[i]) + cell % window_columns;
      column -= column < static_cast<unsigned>(grid.columns) ? 0 : grid.columns;
      inside |= std::uint64_t{1} << owners_[(grid.first_layer + cell / window_columns) * stride_ + column];
    }
    segments += std::popcount(inside & tracks);
  }
  return segments;
}

}  // namespace mdctrig::evaluation
