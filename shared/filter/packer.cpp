#include "mdctrig/filter/packer.hpp"

#include "mdctrig/io/error.hpp"

namespace mdctrig {

void Packer::pack(const Rule& rule, std::span<const Frame>& frames, std::size_t& next_event) {
  batch_.clear();
  pieces_.clear();
  origins_.clear();
  for (; !frames.empty(); frames = frames.subspan(1), next_event = 0) {
    const Frame& frame = frames.front();
    const std::size_t slot = batch_.events();
    if (slot > 0 && !batch_.fits(frame.header.events, frame.header.hits)) return;
    const std::size_t events = rule.conditions().changes_hits()
                                   ? add_conditioned(rule.conditioner(), frame, next_event)
                                   : add_plain(frame, next_event);
    // Only a stored frame can be past the limit on input.
    if (batch_.events() == 0)
      throw Error("event {} has too many hits for a frame of 4 MiB", frame.numbers[next_event]);
    pieces_.push_back({&frame, next_event, slot, events});
    next_event += events;
    if (next_event < frame.header.events) return;
  }
}

std::size_t Packer::add_plain(const Frame& frame, std::size_t first) {
  const std::span begin = frame.hit_begin.subspan(first);
  std::size_t events = begin.size() - 1;
  while (!batch_.fits(events, begin[events] - begin.front())) --events;
  batch_.add(begin.first(events + 1), frame.wires);
  return events;
}

std::size_t Packer::add_conditioned(const Conditioner& conditioner, const Frame& frame, std::size_t first) {
  std::size_t event = first;
  for (; event < frame.header.events; ++event) {
    conditioner.apply(frame, event, conditioned_);
    if (!batch_.fits(1, conditioned_.wires.size())) break;
    origins_.resize(origins_.size() + conditioned_.origins.size());
    copy_all(conditioned_.origins, origins_.begin() + origin_begin_[batch_.events()]);
    batch_.add(conditioned_.wires);
    origin_begin_[batch_.events()] = origins_.size();
  }
  return event - first;
}

}  // namespace mdctrig
