// A batch's bytes, as every backend sees them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "mdctrig/chain/host_device.hpp"
#include "mdctrig/event/hit_columns.hpp"
#include "mdctrig/event/limits.hpp"

namespace mdctrig {

inline constexpr std::size_t batch_events = max_frame_events;
inline constexpr std::size_t batch_hits = max_input_frame_bytes / sizeof(Wire);
/// Each event's keep bits start on a word of their own.
inline constexpr std::size_t batch_keep_words = batch_hits / 64 + batch_events;
/// The space for the wires and the other columns that the stages read. The largest input frame fits.
inline constexpr std::size_t batch_column_bytes = 6 << 20;
/// The space for one pass's segments. There is room for a segment in every window of the largest chamber, so
/// every pass decides at least one event.
inline constexpr std::size_t batch_segments = 256 << 10;

constexpr std::size_t words_for_bits(std::size_t bits) { return (bits + 63) / 64; }
/// A word with its lowest `count` bits set, or all of them.
constexpr std::uint64_t low_bits(std::size_t count) {
  return count < 64 ? (std::uint64_t{1} << count) - 1 : ~std::uint64_t{0};
}

template <class T>
using ColumnPointer = const T*;

/// One event as the stages see it. A column is null unless the rule reads it and the frame has it.
struct EventHits : HitColumns<ColumnPointer> {
  std::span<const Wire> wires;
};

/// The chain's input and output, in one block of fixed size so that the block is pinned only once. The block
/// holds offsets instead of pointers, so a copy on a GPU is valid as it is.
struct BatchMemory {
  /// Vector code may touch this many bytes past the end of what is in use.
  static constexpr std::size_t slack = 1024;
  template <class T, std::size_t Size>
  struct alignas(64) Array {
    T values[Size + slack / sizeof(T)];
    constexpr T& operator[](std::size_t i) { return values[i]; }
    constexpr const T& operator[](std::size_t i) const { return values[i]; }
  };

  /// A column's offset in bytes from the start of the block, or 0 if the column is absent.
  template <class>
  using Offset = std::uint32_t;
  struct Slot {
    Offset<Wire> wires;
    HitColumns<Offset> columns;
    std::uint32_t hits;
    /// The first word of the event's keep bits. Events share no words, so they can be written independently.
    std::uint32_t keep_word;
  };

  /// The value of `kept_hits` for an event with a wire that the chamber lacks. Such an event has no segments,
  /// and its keep bits are meaningless.
  static constexpr std::uint32_t unjudged = ~0U;

  // Input.
  Array<Slot, batch_events> slots;
  Array<std::byte, batch_column_bytes> columns;

  // Output that accumulates over the passes.
  Array<std::uint32_t, batch_events> kept_hits;  ///< How many of an event's keep bits are set, or `unjudged`.
  Array<std::uint64_t, batch_keep_words> keep;   ///< One bit for each hit. An event's padding bits are 0.

  // Output that each pass overwrites, starting with segment_begin[first] = 0.
  Array<std::uint32_t, batch_events + 1> segment_begin;
  Array<Window, batch_segments> segment_windows;
  Array<std::uint16_t, batch_segments> segment_templates;
  Array<Mask, batch_segments> segment_hits;

  MDCTRIG_HOST_DEVICE EventHits hits_of(std::size_t event) const {
    const Slot& slot = slots[event];
    const auto* const start = reinterpret_cast<const std::byte*>(this);
    EventHits hits{.wires = {reinterpret_cast<const Wire*>(start + slot.wires), slot.hits}};
    for_each_hit_column(
        [start]<class T>(auto /*bit*/, std::uint32_t offset, const T*& column) {
          column = offset == 0 ? nullptr : reinterpret_cast<const T*>(start + offset);
        },
        slot.columns, hits);
    return hits;
  }
  MDCTRIG_HOST_DEVICE std::size_t first_keep_bit(std::size_t event) const {
    return 64 * slots[event].keep_word;
  }
  MDCTRIG_HOST_DEVICE std::uint64_t* keep_bits_of(std::size_t event) { return &keep[slots[event].keep_word]; }
};

}  // namespace mdctrig
