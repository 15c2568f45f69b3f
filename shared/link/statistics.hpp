#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "mdctrig/event/frame.hpp"

namespace mdctrig::link {

/// A number that one thread writes, at the cost of a plain integer, and any thread may read.
class Tally {
 public:
  void set(std::uint64_t value) { value_.store(value, std::memory_order_relaxed); }
  void add(std::uint64_t amount = 1) { set(get() + amount); }
  std::uint64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_ = 0;
};

struct Statistics {
  Tally peers;  ///< Connected now.
  Tally connections;
  Tally lost_peers;     ///< Gone without a goodbye.
  Tally refused_peers;  ///< At the handshake or the greeting, by either end.
  Tally frames;         ///< Taken in without repeats, or delivered.
  Tally events;
  Tally bytes;

  // Of a receiver.
  Tally repeated_frames;
  Tally skipped_frames;  ///< Sequence numbers that a plain link jumped over.
  Tally late_frames;     ///< Those that came after all.
  std::array<Tally, static_cast<std::size_t>(FrameFault::oversized) + 1> unreadable_frames;  ///< By fault.
  Tally foreign_frames;  ///< Of another chamber.

  // Of a sender.
  Tally resent_lost;
  Tally resent_overdue;
  Tally rejected_frames;
};

}  // namespace mdctrig::link
