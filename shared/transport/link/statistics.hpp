#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "mdctrig/event/frame.hpp"

namespace mdctrig::link {

/// A number that one thread writes, at the cost of a plain integer, and any thread may read.
class Counter {
 public:
  void set(std::uint64_t value) { value_.store(value, std::memory_order_relaxed); }
  void add(std::uint64_t amount = 1) { set(get() + amount); }
  std::uint64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_ = 0;
};

struct Statistics {
  void count_frame(std::uint64_t frame_events, std::uint64_t frame_bytes) {
    frames.add();
    events.add(frame_events);
    bytes.add(frame_bytes);
  }

  Counter peers;  ///< The peers that are connected now.
  Counter connections;
  Counter lost_peers;     ///< Peers that went without a goodbye.
  Counter refused_peers;  ///< Handshakes and greetings that either end refused.
  Counter frames;         ///< Frames received, without repeats, or frames delivered.
  Counter events;
  Counter bytes;

  // Only a receiver counts these.
  Counter repeated_frames;
  Counter skipped_frames;  ///< Sequence numbers that a plain link jumped over.
  Counter late_frames;     ///< Skipped frames that arrived later.
  std::array<Counter, std::to_underlying(FrameFault::not_raw) + 1> unreadable_frames;  ///< By fault.
  Counter foreign_frames;  ///< Frames of another chamber.

  // Only a sender counts these.
  Counter resent_lost;
  Counter resent_overdue;
  Counter resent_rejected;
  Counter rejected_frames;  ///< A frame counts again each time it is rejected.
};

}  // namespace mdctrig::link
