#include "mdctrig/filter/decisions.hpp"

#include <cassert>

namespace mdctrig {

void Decisions::make(const Chain& chain, Batch& batch) {
  *this = {};  // Frees the segments of an earlier batch that needed several passes, since that is rare.
  BatchMemory& memory = *(memory_ = &batch.memory());
  segments_ = {&memory.segment_begin[0], &memory.segment_windows[0], &memory.segment_templates[0],
               &memory.segment_hits[0]};
  for (std::size_t first = 0, end = 0; first < batch.events(); first = end) {
    end = chain.run(batch, first);
    assert(end > first);
    if (end - first < batch.events()) set_aside(first, end);
  }
}

void Decisions::set_aside(std::size_t first, std::size_t end) {
  begin_.resize(first);
  for (std::size_t event = first; event <= end; ++event)
    begin_.push_back(hits_.size() + memory_->segment_begin[event]);
  const auto extend = [count = memory_->segment_begin[end]](auto& all, const auto& of_pass) {
    all.insert(all.end(), &of_pass[0], &of_pass[count]);
    return all.data();
  };
  segments_ = {begin_.data(), extend(windows_, memory_->segment_windows),
               extend(templates_, memory_->segment_templates), extend(hits_, memory_->segment_hits)};
}

}  // namespace mdctrig
