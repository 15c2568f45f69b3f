// Each count takes its own vectorised pass over the hits. That is faster than one pass that increments
// counters, because consecutive hits mostly share a counter and their increments would wait for each other.
// The hits of an event with many tracks are sorted instead.
#include "mdctrig/evaluation/hit_counts.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "mdctrig/io/vector_targets.hpp"

#define HWY_TARGET_INCLUDE "mdctrig/evaluation/hit_counts.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mdctrig::evaluation::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::uint32_t> d32;
constexpr hn::ScalableTag<std::int8_t> d8;

/// Copies an event's hits into `columns`, followed by at least one padding hit. Padding has track 0 and a
/// layer number beyond all real layers.
void lay_out(const Frame& frame, std::size_t event, HitCounts::Columns& columns) {
  const std::span wires = frame.wires_of(event);
  const std::size_t size = round_up(wires.size() + 1, Lanes(d8));
  columns.tracks.resize(size);
  columns.layers.resize(size);
  columns.signal_layers.resize(size);
  std::uint32_t* const tracks = columns.tracks.data();
  std::int8_t* const layers = columns.layers.data();
  std::int8_t* const signal_layers = columns.signal_layers.data();

  const std::size_t labelled = frame.has(content::track) ? wires.size() : 0;
  if (labelled != 0) std::memcpy(tracks, &frame.track[frame.hit_begin[event]], labelled * sizeof *tracks);
  std::fill(tracks + labelled, tracks + size, 0);
  for (std::size_t i = 0; i < wires.size(); ++i) layers[i] = static_cast<std::int8_t>(layer_of(wires[i]));
  std::fill(layers + wires.size(), layers + size, max_layers);
  for (std::size_t i = 0; i < size; ++i)
    signal_layers[i] = static_cast<std::int8_t>(layers[i] | (tracks[i] == 0 ? max_layers : 0));
}

HWY_INLINE std::size_t count_inside(const Aligned<std::int8_t>& layers, int end) {
  std::size_t count = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < layers.size(); i += Lanes(d8))
    count += CountTrue(d8, Lt(Load(d8, &layers[i]), Set(d8, static_cast<std::int8_t>(end))));
  return count;
}

/// Applies `value` to each vector of tracks, and combines the results with `join`. Each iteration takes four
/// vectors, to shorten the chain of dependent joins.
template <class Vector, class Value, class Join>
HWY_INLINE Vector fold(const Aligned<std::uint32_t>& tracks, Vector result, Value value, Join join) {
  for (std::size_t i = 0; i < tracks.size(); i += 4 * Lanes(d32)) {
    const auto at = [&](std::size_t vector)
                        HWY_ATTR { return value(Load(d32, &tracks[i + vector * Lanes(d32)])); };
    result = join(result, join(join(at(0), at(1)), join(at(2), at(3))));
  }
  return result;
}

HWY_INLINE std::size_t count_track(const Aligned<std::uint32_t>& tracks, std::uint32_t track) {
  const auto negated = fold(
      tracks, Zero(d32), [&](auto some) HWY_ATTR { return VecFromMask(d32, Eq(some, Set(d32, track))); },
      [](auto a, auto b) HWY_ATTR { return Add(a, b); });
  return -GetLane(SumOfLanes(d32, negated));
}

/// The lowest track number above `track`. After the highest track, the result wraps around to 0, which is the
/// padding's track.
HWY_INLINE std::uint32_t next_track(const Aligned<std::uint32_t>& tracks, std::uint32_t track) {
  const auto steps = fold(
      tracks, Set(d32, UINT32_MAX), [&](auto some) HWY_ATTR { return Sub(some, Set(d32, track + 1)); },
      [](auto a, auto b) HWY_ATTR { return Min(a, b); });
  return track + 1 + GetLane(MinOfLanes(d32, steps));
}

HWY_INLINE std::size_t first_hit(const Aligned<std::uint32_t>& tracks, std::uint32_t track) {
  for (std::size_t i = 0;; i += Lanes(d32))
    if (const auto lane = FindFirstTrue(d32, Eq(Load(d32, &tracks[i]), Set(d32, track))); lane >= 0)
      return i + lane;
}

/// Fills `counts.tracks` by sorting, so that the time does not grow with the number of tracks.
void count_many_tracks(std::size_t first_hit, HitCounts& counts) {
  // Each sort key has the hit's track in its upper half, and the hit's index in the input event in its lower
  // half. For output hits the lower half has all bits set, so that they sort after the track's input hits.
  std::vector<std::uint64_t> hits;
  for (const auto [place, track] : std::views::enumerate(counts.in_columns.tracks))
    if (track != 0) hits.push_back(std::uint64_t{track} << 32 | place);
  for (const std::uint32_t track : counts.out_columns.tracks)
    if (track != 0) hits.push_back(std::uint64_t{track} << 32 | UINT32_MAX);
  std::ranges::sort(hits);

  counts.tracks.clear();
  for (std::uint64_t track = 0; const std::uint64_t hit : hits) {
    const auto place = static_cast<std::uint32_t>(hit);
    if (std::exchange(track, hit >> 32) != hit >> 32) counts.tracks.push_back({first_hit + place, {}});
    ++(place == UINT32_MAX ? counts.tracks.back().hits.out : counts.tracks.back().hits.in);
  }
}

void count_hits(const Chamber& chamber, const Frame& in_frame, const Frame& out_frame, std::size_t event,
                HitCounts& counts) {
  lay_out(in_frame, event, counts.in_columns);
  lay_out(out_frame, event, counts.out_columns);
  const HitCounts::Columns& in = counts.in_columns;
  const HitCounts::Columns& out = counts.out_columns;

  counts.tracks.clear();
  constexpr std::size_t most_passes = 128;
  std::uint32_t track = 0;
  while ((track = next_track(in.tracks, track)) != 0 && counts.tracks.size() < most_passes)
    counts.tracks.push_back({in_frame.hit_begin[event] + first_hit(in.tracks, track),
                             {count_track(in.tracks, track), count_track(out.tracks, track)}});
  if (track != 0) count_many_tracks(in_frame.hit_begin[event], counts);

  HitCounts::InSuperlayer inside{};
  for (std::size_t index = 0; const Superlayer& superlayer : chamber.superlayers()) {
    const auto take = [end = superlayer.first_layer + superlayer.rows](const auto& layers,
                                                                       std::size_t& so_far) HWY_ATTR {
      const std::size_t before = std::exchange(so_far, count_inside(layers, end));
      return so_far - before;
    };
    counts.superlayers[index++] = {
        {take(in.layers, inside.all.in), take(out.layers, inside.all.out)},
        {take(in.signal_layers, inside.signal.in), take(out.signal_layers, inside.signal.out)}};
  }
}

}  // namespace mdctrig::evaluation::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mdctrig::evaluation {

HWY_EXPORT(count_hits);

void HitCounts::count(const Chamber& chamber, const Frame& in, const Frame& out, std::size_t event) {
  HWY_DYNAMIC_DISPATCH(count_hits)(chamber, in, out, event, *this);
}

}  // namespace mdctrig::evaluation
#endif
