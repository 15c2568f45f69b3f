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

  Counter peers;  ///< Connected now.
  Counter connections;
  Counter lost_peers;     ///< Gone without a goodbye.
  Counter refused_peers;  ///< At the handshake or the greeting, by either end.
  Counter frames;         ///< Taken in without repeats, or delivered.
  Counter events;
  Counter bytes;

  // Of a receiver.
  Counter repeated_frames;
  Counter skipped_frames;  ///< Sequence numbers that a plain link jumped over.
  Counter late_frames;     ///< Those that came after all.
  std::array<Counter, std::to_underlying(FrameFault::not_raw) + 1> unreadable_frames;  ///< By fault.
  Counter foreign_frames;  ///< Of another chamber.

  // Of a sender.
  Counter resent_lost;
  Counter resent_overdue;
  Counter resent_rejected;
  Counter rejected_frames;  ///< Once for each rejection.
};

}  // namespace mdctrig::link
