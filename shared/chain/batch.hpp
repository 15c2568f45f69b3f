#pragma once

#include <cstdint>
#include <span>

#include "mdctrig/chain/host_device.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig {

inline constexpr std::size_t batch_events = max_frame_events;
inline constexpr std::size_t batch_hits = max_input_frame_bytes / sizeof(Wire);
/// For the wires and the columns that the stages read. The largest input frame fits.
inline constexpr std::size_t batch_column_bytes = 6 << 20;
/// Room for one pass. The largest chamber's windows fit, so that every pass makes progress.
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

/// What the chain reads and writes: one block of fixed size, so that it can be pinned once. It holds no
/// pointers, so a copy on a GPU means the same.
struct BatchMemory {
  /// Vector code may touch this many bytes past the end of what is in use.
  static constexpr std::size_t slack = 1024;
  template <class T, std::size_t Size>
  struct alignas(64) Array {
    T values[Size + slack / sizeof(T)];
    constexpr T& operator[](std::size_t i) { return values[i]; }
    constexpr const T& operator[](std::size_t i) const { return values[i]; }
  };

  /// In bytes from the start of the block, and 0 for a column that is not there.
  template <class>
  using Offset = std::uint32_t;
  struct Slot {
    Offset<Wire> wires;
    HitColumns<Offset> columns;
    std::uint32_t hits;
    std::uint32_t keep_word;  ///< Events' keep bits start on words of their own, to be written independently.
  };

  /// The event has a wire that the chamber lacks. It has no segments, and its keep bits mean nothing.
  static constexpr std::uint32_t unjudged = ~0U;

  // In.
  Array<Slot, batch_events> slots;
  Array<std::byte, batch_column_bytes> columns;

  // Out. Passes add to these.
  Array<std::uint32_t, batch_events> kept_hits;  ///< How many of an event's keep bits are set, or `unjudged`.
  Array<std::uint64_t, batch_hits / 64 + batch_events> keep;  ///< A bit a hit, and 0 after an event's last.

  // Out. Each pass starts these again, from segment_begin[first] = 0.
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
  MDCTRIG_HOST_DEVICE std::uint64_t* keep_bits_of(std::size_t event) { return &keep[slots[event].keep_word]; }
};

/// Up to 1024 events in memory that a backend can reach, with that backend's working space.
/// One thread uses a batch at a time; more batches are how the chain uses more cores or streams.
class Batch {
 public:
  virtual ~Batch() = default;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  /// Touches all of `memory()` and locks it in. False if the kernel refuses to lock; the batch works anyway.
  virtual bool pin() = 0;

  void clear() { events_ = hits_ = column_bytes_ = keep_words_ = 0; }
  /// Appends a frame's events, with its wires and those of its hit columns that the content bits `columns`
  /// name. False, and nothing changes, if they do not fit.
  [[nodiscard]] bool add(const Frame& frame, std::uint16_t columns);

  std::size_t events() const { return events_; }
  /// The bytes at the start of the memory that hold the input.
  std::size_t input_bytes() const { return offsetof(BatchMemory, columns) + column_bytes_; }
  BatchMemory& memory() { return *memory_; }
  const BatchMemory& memory() const { return *memory_; }

 protected:
  Batch() = default;
  void adopt(void* memory) { memory_ = static_cast<BatchMemory*>(memory); }

 private:
  std::uint32_t add_column(ByteView column);

  BatchMemory* memory_ = nullptr;
  std::size_t events_ = 0;
  std::size_t hits_ = 0;
  std::size_t column_bytes_ = 0;
  std::size_t keep_words_ = 0;
};

}  // namespace mdctrig
