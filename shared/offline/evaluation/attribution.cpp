#include "mdctrig/evaluation/attribution.hpp"

#include <algorithm>
#include <bit>

namespace mdctrig {

Attribution::Attribution(const Rule& rule)
    : rule_(rule),
      words_((rule.library().templates().size() + 63) / 64),
      satisfied_(max_rows * 256 * words_),
      applicable_(max_superlayers * words_) {
  const auto templates = rule.library().templates();
  for (std::size_t t = 0; t < templates.size(); ++t) {
    const std::uint64_t bit = std::uint64_t{1} << t % 64;
    for (int superlayer = 0; superlayer < max_superlayers; ++superlayer)
      if (templates[t].applies_to(superlayer)) applicable()[superlayer, t / 64] |= bit;
    for (int row = 0; row < max_rows; ++row) {
      const Mask needed = templates[t].trigger >> 8 * row & 0xff;
      for (Mask cells = needed; cells < 256; cells = (cells + 1) | needed)
        satisfied()[row, cells, t / 64] |= bit;
    }
  }
}

void Attribution::examine(const Frame& in, const Frame& out, std::size_t event) {
  firings_.clear();
  keepers_.fill(nobody);
  if ((out.flags[event] & flag::unjudged) != 0) return;

  conditioned_.hits.wires = in.wires_of(event);
  conditioned_.hits.tdc = in.has(content::tdc) ? in.tdc.data() + in.hit_begin[event] : nullptr;
  reference::condition(rule_.chamber(), rule_.conditions(), conditioned_);

  const auto templates = rule_.library().templates();
  for (std::size_t i = out.segment_begin[event]; i < out.segment_begin[event + 1]; ++i) {
    const Window window = out.segment_windows[i];
    const std::size_t first = firings_.size();
    fire(superlayer_of(window), conditioned_.grid.window(superlayer_of(window), column_of(window)));
    const auto fired = std::span(firings_).subspan(first);
    Mask once = 0;
    Mask twice = 0;
    for (const std::uint16_t t : fired) {
      twice |= once & templates[t].recovery;
      once |= templates[t].recovery;
    }
    credit(window, out.segment_hits[i] & twice, several);
    for (const std::uint16_t t : fired)
      credit(window, out.segment_hits[i] & templates[t].recovery & ~twice, t);
  }
}

void Attribution::fire(int superlayer, Mask cells) {
  for (std::size_t word = 0; word < words_; ++word) {
    std::uint64_t fired = applicable()[superlayer, word];
    for (int row = 0; row < max_rows; ++row) fired &= satisfied()[row, cells >> 8 * row & 0xff, word];
    for (; fired != 0; fired &= fired - 1) firings_.push_back(64 * word + std::countr_zero(fired));
  }
}

void Attribution::credit(Window window, Mask cells, std::uint16_t keeper) {
  rule_.chamber().for_each_cell(window, cells, [&](Cell cell) {
    keepers_[cell] = keepers_[cell] == nobody || keepers_[cell] == keeper ? keeper : several;
  });
}

}  // namespace mdctrig
