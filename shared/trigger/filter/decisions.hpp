#pragma once

#include "mdctrig/chain/backend.hpp"

namespace mdctrig {

/// A chain's results for a whole batch, however many passes they took. The results refer to the batch's
/// memory, and are valid until the batch is filled again.
class Decisions {
 public:
  /// Event e has the segments from begin[e] up to begin[e + 1].
  struct Segments {
    const std::uint32_t* begin;
    const Window* windows;
    const std::uint16_t* templates;
    const Mask* hits;
  };

  /// Runs as many passes as the batch needs, which is nearly always one.
  void make(const Chain& chain, Batch& batch);

  bool judged(std::size_t event) const { return kept_hits(event) != BatchMemory::unjudged; }
  std::uint32_t kept_hits(std::size_t event) const { return memory_->kept_hits[event]; }
  const std::uint64_t* keep_bits(std::size_t event) const { return memory_->keep_bits_of(event); }
  const Segments& segments() const { return segments_; }

 private:
  void set_aside(std::size_t first, std::size_t end);

  BatchMemory* memory_ = nullptr;
  Segments segments_{};

  // The segments of all passes, if there were several.
  std::vector<std::uint32_t> begin_;
  std::vector<Window> windows_;
  std::vector<std::uint16_t> templates_;
  std::vector<Mask> hits_;
};

}  // namespace mdctrig
