#pragma once

#include "mdctrig/chain/cuda/event.hpp"

namespace mdctrig::cuda {

/// What the templates make of one window.
struct Verdict {
  int first_template = -1;
  Mask recovery = 0;
};

/// Marks the windows of the strip at `word` that pass any of the screen's terms `term`, `term + stride`, …
MDCTRIG_HOST_DEVICE void screen_strip(const Tables& tables, const Event& event, unsigned word, unsigned term,
                                      unsigned stride) {
  std::uint32_t passed[strip_words]{};
  for (const unsigned terms = tables.terms.size(); term < terms; term += stride) {
    std::uint32_t all[strip_words]{~0U, ~0U, ~0U, ~0U};
    for (const Term cells = tables.terms[term]; const std::uint32_t bit : cells.bits) {
      const Strip strip = event.grid.strip_at(word + bit / word_bits);
      for (int i = 0; i < strip_words; ++i) all[i] &= funnel(strip.words[i], strip.words[i + 1], bit);
    }
    for (int i = 0; i < strip_words; ++i) passed[i] |= all[i];
  }
  for (int i = 0; i < strip_words; ++i)
    if (passed[i] != 0)
      atomic_or(event.candidates.words[word + i], passed[i] & tables.window_starts(word + i));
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

/// Finds the windows in which a template fires, and keeps only the hits that one of them retains.
template <class Team>
MDCTRIG_HOST_DEVICE void match(Team& team, const Tables& tables, const DeviceArrays& arrays,
                               const Event& event) {
  // A plane usually has fewer strips than a team has threads, so the terms are shared out too.
  const unsigned strips = tables.plane_words / strip_words;
  const unsigned shares = strips < Team::threads ? Team::threads / strips : 1;
  team.for_each(strips * shares, [&](unsigned i) {
    screen_strip(tables, event, i % strips * strip_words, i / strips, shares);
  });

  team.for_each_set_bit(
      event.candidates.first(tables.plane_words), [&](unsigned position, unsigned /*rank*/) {
        const Mask window = window_at(tables, event.grid, position);
        const Verdict verdict = resolve(tables, superlayer_of(tables.windows[position]), window);
        if (verdict.first_template < 0) return;
        const Mask retained = window & verdict.recovery;
        event.fired.add(position, 1);
        for (int row = 0; row < tables.rows; ++row)
          event.retained.add(row * tables.row_bits() + position, retained >> 8 * row);
        arrays.fired_templates[event.first_position + position] = verdict.first_template;
        arrays.segment_hits[event.first_position + position] = retained;
      });

  team.pack_bits(
      event.hits.wires.size(),
      [&](unsigned hit) {
        const Place place = tables.places[event.hits.wires[hit]];
        return event.keeps(hit) &&
               (event.retained.test(place.bit) || event.retained.test(place.bit + place.to_copy));
      },
      event.keep);
}

}  // namespace mdctrig::cuda
