#pragma once

#include <cstdint>
#include <span>

#include "mdctrig/chamber/wire.hpp"

namespace mdctrig {

inline constexpr std::size_t batch_events = 1024;
/// The largest legal frame fits, and so does its largest event with every dead wire added.
inline constexpr std::size_t batch_hits = (2 << 20) + max_layers * max_wires;
/// Room for one pass. The largest chamber's windows fit, so that every pass makes progress.
inline constexpr std::size_t batch_segments = 256 << 10;

/// What a matcher reads and writes: one block of fixed size, so that it can be pinned once.
/// Vector code may touch up to `slack` elements past the end of what is in use.
struct BatchMemory {
  static constexpr std::size_t slack = 256;
  template <class T, std::size_t Size>
  struct alignas(64) Array {
    T values[Size + slack];
    constexpr T& operator[](std::size_t i) { return values[i]; }
    constexpr const T& operator[](std::size_t i) const { return values[i]; }
  };

  // In.
  Array<std::uint32_t, batch_events + 1> hit_begin;
  Array<Wire, batch_hits> wires;

  // Out. Passes add to these.
  Array<std::uint8_t, batch_events> unjudged;  ///< 1 if a wire is not the chamber's: all is kept, no segment.
  Array<std::uint32_t, batch_events + 1> kept_begin;
  Array<Wire, batch_hits> kept_wires;
  Array<std::uint64_t, batch_hits / 64 + batch_events> kept_bits;  ///< One a hit: see `first_kept_word`.

  // Out. Each pass starts these again, from segment_begin[first] = 0.
  Array<std::uint32_t, batch_events + 1> segment_begin;
  Array<Window, batch_segments> segment_windows;
  Array<std::uint16_t, batch_segments> segment_templates;
  Array<Mask, batch_segments> segment_hits;

  /// Each event's bits start on a word of their own, so that events can be written independently.
  constexpr std::size_t first_kept_word(std::size_t event) const { return hit_begin[event] / 64 + event; }
};

/// Up to 1024 events in memory that a backend can reach, with that backend's working space.
/// One thread uses a batch at a time; more batches are how matching uses more cores or streams.
class Batch {
 public:
  virtual ~Batch() = default;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  /// Touches all its memory and locks it in. False if the kernel refuses to lock; the batch works anyway.
  virtual bool pin() = 0;

  void clear() { events_ = 0; }
  bool fits(std::size_t events, std::size_t hits) const {
    return events_ + events <= batch_events && this->hits() + hits <= batch_hits;
  }
  /// Appends events that fit: event e has the wires from hit_begin[e] up to hit_begin[e + 1].
  void add(std::span<const std::uint32_t> hit_begin, std::span<const Wire> wires);
  /// Appends one event that fits.
  void add(std::span<const Wire> wires);

  std::size_t events() const { return events_; }
  std::size_t hits() const { return memory_->hit_begin[events_]; }
  BatchMemory& memory() { return *memory_; }
  const BatchMemory& memory() const { return *memory_; }

 protected:
  Batch() = default;
  void adopt(void* memory);

 private:
  BatchMemory* memory_ = nullptr;
  std::size_t events_ = 0;
};

}  // namespace mdctrig
