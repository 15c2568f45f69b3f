#pragma once

#include "mdctrig/event/frame_builder.hpp"
#include "tests/support/random_cases.hpp"

namespace mdctrig::testing {

/// Frames of run 7 with events numbered from 0. A hit's tdc is its place in the event, its adc its wire.
inline Bytes frames_of(std::span<const Event> events, std::size_t events_per_frame = max_frame_events,
                       std::uint16_t columns = content::tdc | content::adc) {
  Bytes out;
  FrameBuilder builder({.content = columns, .source = 5, .sequence = 6, .chamber = stcf_chamber().id()},
                       events_per_frame);
  for (std::uint64_t number = 0; const Event& event : events) {
    std::vector<Hit> hits;
    hits.reserve(event.size());
    for (const Wire wire : event) hits.push_back({wire, static_cast<int>(hits.size()), wire});
    builder.add(7, number++, 0x100, hits, out);
  }
  builder.flush(out);
  return out;
}

inline std::vector<Frame> views_of(ByteView bytes) {
  std::vector<Frame> frames;
  for_each_frame(bytes, [&](const Frame& frame) { frames.push_back(frame); });
  return frames;
}

template <class T>
std::vector<T> copy_of(std::span<const T> column) {
  return {column.begin(), column.end()};
}

}  // namespace mdctrig::testing
