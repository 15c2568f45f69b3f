// The chain for one event, and what a batch's kernels leave for the host.
#pragma once

#include <algorithm>

#include "mdctrig/chain/cuda/condition.hpp"
#include "mdctrig/chain/cuda/confirm.hpp"
#include "mdctrig/chain/cuda/emit.hpp"
#include "mdctrig/chain/cuda/match.hpp"

namespace mdctrig::cuda {

/// The shared memory that a team needs.
MDCTRIG_HOST_DEVICE int shared_words(const Tables& tables) {
  return Event::plane_memory_words(tables) + Sectors::words(tables);
}

template <class Team>
MDCTRIG_HOST_DEVICE void decide_event(Team& team, const Tables& tables, const DeviceArrays& arrays,
                                      std::uint32_t* shared, unsigned number) {
  const Event event(tables, arrays, shared, number);
  team.for_each(shared_words(tables), [&](unsigned word) { shared[word] = 0; });

  const bool judged = condition(team, tables, event);
  if (judged) match(team, tables, arrays, event);
  if (judged && !tables.network.rings.empty())
    confirm(team, tables, event, Sectors(tables, shared + Event::plane_memory_words(tables)));
  const unsigned segments = emit(team, tables, arrays, event, judged);

  const unsigned kept = team.sum(words_for_bits(event.hits.wires.size()),
                                 [&](unsigned word) { return count_bits(event.keep[word]); });
  team.for_each(1, [&](unsigned) {
    arrays.segment_counts[number] = segments;
    arrays.memory->kept_hits[number] = judged ? kept : BatchMemory::unjudged;
  });
}

/// Calls `copy(array of `from`, the same of `to`, bytes in use)` for each output array of a gathered batch.
template <class Copy>
MDCTRIG_HOST_DEVICE void for_each_output(const BatchMemory& from, BatchMemory& to, unsigned events,
                                         Copy copy) {
  const std::size_t segments =
      from.segment_begin[events] < batch_segments ? from.segment_begin[events] : batch_segments;
  const BatchMemory::Slot& last = from.slots[events - 1];
  const auto visit = [&](const auto& source, auto& target, std::size_t count) {
    copy(&source[0], &target[0], count * sizeof source[0]);
  };
  visit(from.segment_hits, to.segment_hits, segments);
  visit(from.segment_windows, to.segment_windows, segments);
  visit(from.segment_templates, to.segment_templates, segments);
  visit(from.keep, to.keep, last.keep_word + words_for_bits(last.hits));
  visit(from.kept_hits, to.kept_hits, events);
  visit(from.segment_begin, to.segment_begin, events + 1);
}

/// The event at which the pass after the one from `first` starts.
inline std::size_t end_of_pass(const Batch& batch, std::size_t first) {
  const std::uint32_t* const begin = &batch.memory().segment_begin[0];
  return std::upper_bound(begin + first, begin + batch.events() + 1, batch_segments) - begin - 1;
}

}  // namespace mdctrig::cuda
