#pragma once

#include <algorithm>
#include <array>

#include "mdctrig/filter/rule.hpp"

namespace mdctrig {

/// Consecutive events of one frame, and the slots that they have in the batch.
struct Piece {
  const Frame* frame;
  std::size_t first_event;
  std::size_t first_slot;
  std::size_t events;

  Piece within(std::size_t begin_slot, std::size_t end_slot) const {
    const std::size_t begin = std::clamp(begin_slot, first_slot, first_slot + events);
    const std::size_t end = std::clamp(end_slot, first_slot, first_slot + events);
    return {frame, first_event + begin - first_slot, begin, end - begin};
  }
};

/// Puts frames' wires into a batch, under the rule's conditions, and remembers where each came from.
class Packer {
 public:
  explicit Packer(Batch& batch) : batch_(batch) { pieces_.reserve(batch_events); }

  /// Fills the batch anew from `next_event` of the first frame on, and drops the frames that it finishes.
  /// A frame is split only if an empty batch cannot hold it.
  void pack(const Rule& rule, std::span<const Frame>& frames, std::size_t& next_event);

  const BatchMemory& memory() const { return batch_.memory(); }
  std::span<const Piece> pieces() const { return pieces_; }
  /// Under conditions that change hits: for each real hit of a slot, its index in its frame.
  std::span<const std::uint32_t> origins(std::size_t slot) const {
    return std::span(origins_).subspan(origin_begin_[slot], origin_begin_[slot + 1] - origin_begin_[slot]);
  }

 private:
  /// Both return how many events they added.
  std::size_t add_plain(const Frame& frame, std::size_t first);
  std::size_t add_conditioned(const Conditioner& conditioner, const Frame& frame, std::size_t first);

  Batch& batch_;
  std::vector<Piece> pieces_;
  ConditionedEvent conditioned_;
  Buffer<std::uint32_t> origins_;
  std::array<std::uint32_t, batch_events + 1> origin_begin_{};
};

}  // namespace mdctrig
