// The CUDA matcher's steps, as functions that also run on the host. One team works on one event: a thread
// block on the device (block.cuh), a plain loop in the tests. A team says how many `threads` it has, and each
// call on it ends with a barrier:
//
//   for_each(count, body(i))
//   sum(count, term(i))                          Returns the total to every thread.
//   pack_bits(count, test(i), words)             Bit i of the 64-bit words is test(i); the last word is
//   padded with 0. for_each_set_bit(words, body(bit, rank))     `rank` counts the set bits before this one.
#pragma once

#include <algorithm>

#include "mdctrig/match/batch.hpp"
#include "mdctrig/match/cuda/planes.hpp"

namespace mdctrig::cuda {

struct Counts {
  std::uint32_t kept;
  std::uint32_t segments;
};

/// A batch's memory on the device. Until they are gathered, segments wait at their event and position.
struct DeviceArrays {
  BatchMemory* memory;
  Counts* counts;
  std::uint32_t* fired;  ///< A bit a position.
  std::uint16_t* first_templates;
  Mask* retained;
};

/// A team's shared memory, which is aligned to 16 bytes.
struct EventPlanes {
  MDCTRIG_HOST_DEVICE static int words(const Tables& tables) {
    return (2 * tables.rows + 2) * tables.plane_words + 1;
  }
  static int bytes(const Tables& tables) { return words(tables) * word_bits / 8; }
  MDCTRIG_HOST_DEVICE EventPlanes(const Tables& tables, std::uint32_t* shared)
      : hits{shared},
        kept{hits.words + tables.rows * tables.plane_words + 1},
        candidates{kept.words + tables.rows * tables.plane_words},
        fired{candidates.words + tables.plane_words} {}

  Planes hits;
  Planes kept;
  Planes candidates;
  Planes fired;
};

/// What the templates make of one window.
struct Verdict {
  int first_template = -1;
  Mask recovery = 0;
};

/// Returns 1 if the chamber lacks the wire.
MDCTRIG_HOST_DEVICE unsigned add_hit(const Tables& tables, Planes hits, Wire wire) {
  const Place place = tables.places[wire];
  if (place.bit == Place::nowhere) return 1;
  hits.add(place.bit, 1);
  if (place.to_copy != 0) hits.add(place.bit + place.to_copy, 1);
  return 0;
}

MDCTRIG_HOST_DEVICE bool is_kept(const Tables& tables, Planes kept, Wire wire) {
  const Place place = tables.places[wire];
  return kept.test(place.bit) || kept.test(place.bit + place.to_copy);
}

MDCTRIG_HOST_DEVICE Mask window_at(const Tables& tables, Planes hits, unsigned position) {
  Mask window = 0;
  for (int row = 0; row < tables.rows; ++row)
    window |= Mask{hits.byte_at(row * tables.plane_words * word_bits + position)} << 8 * row;
  return window;
}

/// Marks the windows of the strip from `word` on that pass every `stride`th term of the screen from `term`
/// on.
MDCTRIG_HOST_DEVICE void screen_strip(const Tables& tables, EventPlanes planes, unsigned word, unsigned term,
                                      unsigned stride) {
  std::uint32_t passed[strip_words]{};
  for (const unsigned terms = tables.terms.size(); term < terms; term += stride) {
    std::uint32_t all[strip_words]{~0U, ~0U, ~0U, ~0U};
    for (const Term cells = tables.terms[term]; const std::uint32_t bit : cells.bits) {
      const Strip strip = planes.hits.strip_at(word + bit / word_bits);
      for (int i = 0; i < strip_words; ++i) all[i] &= funnel(strip.words[i], strip.words[i + 1], bit);
    }
    for (int i = 0; i < strip_words; ++i) passed[i] |= all[i];
  }
  for (int i = 0; i < strip_words; ++i)
    if (passed[i] != 0)
      atomic_or(planes.candidates.words[word + i],
                passed[i] & tables.starts[(word + i) / 2] >> i % 2 * word_bits);
}

MDCTRIG_HOST_DEVICE Verdict resolve(const Tables& tables, int superlayer, Mask window) {
  // Rows that the chamber lacks are looked up too, as empty, which is quicker than asking which there are.
  unsigned quarters[2 * max_rows];
  for (int i = 0; i < 2 * max_rows; ++i) quarters[i] = window >> 4 * i & 15;
  Verdict verdict;
  for (int index = tables.groups.size(); index-- > 0;) {  // Downward, so that the lowest to fire stays.
    const TemplateGroup& group = tables.groups[index];
    std::uint32_t fired = group.applying[superlayer];
    for (int i = 0; i < 2 * max_rows; ++i) fired &= group.satisfied[i][quarters[i]];
    if (fired == 0) continue;
    verdict.first_template = index * word_bits + lowest_bit(fired);
    for (int i = 0; i < word_bits / 4; ++i) verdict.recovery |= group.recovered[i][fired >> 4 * i & 15];
  }
  return verdict;
}

/// Calls `record(position, window, verdict)` for at least the windows in which a template fires.
struct ScreenedSearch {
  template <class Team, class Record>
  MDCTRIG_HOST_DEVICE void operator()(Team& team, const Tables& tables, EventPlanes planes,
                                      Record record) const {
    // A plane usually has fewer strips than a team has threads, so the terms are shared out too.
    const unsigned strips = tables.plane_words / strip_words;
    const unsigned shares = strips < Team::threads ? Team::threads / strips : 1;
    team.for_each(strips * shares, [&](unsigned i) {
      screen_strip(tables, planes, i % strips * strip_words, i / strips, shares);
    });
    team.for_each_set_bit(std::span<const std::uint32_t>(planes.candidates.words, tables.plane_words),
                          [&](unsigned position, unsigned /*rank*/) {
                            const Mask window = window_at(tables, planes.hits, position);
                            record(position, window,
                                   resolve(tables, superlayer_of(tables.windows[position]), window));
                          });
  }
};

/// Decides one event: its kept bits, its segments by position, and how many there are of each.
template <class Team, class Search = ScreenedSearch>
MDCTRIG_HOST_DEVICE void match_event(Team& team, const Tables& tables, DeviceArrays arrays,
                                     std::uint32_t* shared, unsigned event, Search search = {}) {
  BatchMemory& memory = *arrays.memory;
  const Wire* const wires = &memory.wires[memory.hit_begin[event]];
  const unsigned hits = memory.hit_begin[event + 1] - memory.hit_begin[event];
  const EventPlanes planes(tables, shared);

  team.for_each(EventPlanes::words(tables), [&](unsigned word) { shared[word] = 0; });
  const bool judged =
      team.sum(hits, [&](unsigned hit) { return add_hit(tables, planes.hits, wires[hit]); }) == 0;
  if (judged)
    search(team, tables, planes, [&](unsigned position, Mask window, Verdict verdict) {
      if (verdict.first_template < 0) return;
      const Mask retained = window & verdict.recovery;
      planes.fired.add(position, 1);
      for (int row = 0; row < tables.rows; ++row)
        planes.kept.add(row * tables.plane_words * word_bits + position, retained >> 8 * row);
      arrays.first_templates[event * tables.windows.size() + position] = verdict.first_template;
      arrays.retained[event * tables.windows.size() + position] = retained;
    });

  std::uint64_t* const kept_bits = &memory.kept_bits[memory.first_kept_word(event)];
  team.pack_bits(
      hits, [&](unsigned hit) { return !judged || is_kept(tables, planes.kept, wires[hit]); }, kept_bits);
  const Counts counts{
      .kept = team.sum((hits + 63) / 64, [&](unsigned word) { return count_bits(kept_bits[word]); }),
      .segments = team.sum(tables.plane_words, [&](unsigned word) {
        return count_bits(arrays.fired[event * tables.plane_words + word] = planes.fired.words[word]);
      })};
  team.for_each(1, [&](unsigned) {
    arrays.counts[event] = counts;
    memory.unjudged[event] = judged ? 0 : 1;
  });
}

/// Compacts one event's output, once all are decided, for the pass that starts at event `first`. Its offsets
/// are written even if its segments do not fit, which is how the host finds the end of the pass.
template <class Team>
MDCTRIG_HOST_DEVICE void gather_event(Team& team, const Tables& tables, DeviceArrays arrays, unsigned first,
                                      unsigned event) {
  BatchMemory& memory = *arrays.memory;
  const Counts own = arrays.counts[event];
  const Counts before{team.sum(event, [&](unsigned i) { return arrays.counts[i].kept; }),
                      team.sum(event - first, [&](unsigned i) { return arrays.counts[first + i].segments; })};
  team.for_each(1, [&](unsigned) {
    if (event == first) {
      memory.kept_begin[event] = before.kept;
      memory.segment_begin[event] = 0;
    }
    memory.kept_begin[event + 1] = before.kept + own.kept;
    memory.segment_begin[event + 1] = before.segments + own.segments;
  });

  const Wire* const wires = &memory.wires[memory.hit_begin[event]];
  const unsigned hits = memory.hit_begin[event + 1] - memory.hit_begin[event];
  team.for_each_set_bit(
      std::span<const std::uint64_t>(&memory.kept_bits[memory.first_kept_word(event)], (hits + 63) / 64),
      [&](unsigned hit, unsigned rank) { memory.kept_wires[before.kept + rank] = wires[hit]; });

  if (before.segments + own.segments > batch_segments) return;
  team.for_each_set_bit(
      std::span<const std::uint32_t>(&arrays.fired[event * tables.plane_words], tables.plane_words),
      [&](unsigned position, unsigned rank) {
        memory.segment_windows[before.segments + rank] = tables.windows[position];
        memory.segment_templates[before.segments + rank] =
            arrays.first_templates[event * tables.windows.size() + position];
        memory.segment_hits[before.segments + rank] =
            arrays.retained[event * tables.windows.size() + position];
      });
}

/// Calls `copy(array of `from`, the same of `to`, bytes in use)` for each output array of a gathered batch.
template <class Copy>
MDCTRIG_HOST_DEVICE void for_each_output(const BatchMemory& from, BatchMemory& to, unsigned events,
                                         Copy copy) {
  const std::size_t segments =
      from.segment_begin[events] < batch_segments ? from.segment_begin[events] : batch_segments;
  const auto visit = [&](const auto& source, auto& target, std::size_t count) {
    copy(&source[0], &target[0], count * sizeof source[0]);
  };
  visit(from.kept_wires, to.kept_wires, from.kept_begin[events]);
  visit(from.segment_hits, to.segment_hits, segments);
  visit(from.segment_windows, to.segment_windows, segments);
  visit(from.segment_templates, to.segment_templates, segments);
  visit(from.kept_bits, to.kept_bits, from.first_kept_word(events));
  visit(from.unjudged, to.unjudged, events);
  visit(from.kept_begin, to.kept_begin, events + 1);
  visit(from.segment_begin, to.segment_begin, events + 1);
}

/// The bytes at the start of a batch's memory that hold its input.
inline std::size_t input_bytes(const Batch& batch) {
  return offsetof(BatchMemory, wires) + batch.hits() * sizeof(Wire);
}

/// The event at which the pass after the one from `first` starts.
inline std::size_t end_of_pass(const Batch& batch, std::size_t first) {
  const std::uint32_t* const begin = &batch.memory().segment_begin[0];
  return std::upper_bound(begin + first, begin + batch.events() + 1, batch_segments) - begin - 1;
}

}  // namespace mdctrig::cuda
