#include "mdctrig/evaluation/attribution.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace mdctrig {

Attribution::Attribution(const Rule& rule)
    : rule_(rule),
      words_((rule.library().templates().size() + 63) / 64),
      satisfied_(max_rows * 256 * words_),
      applicable_(max_superlayers * words_),
      place_of_(max_layers * max_wires) {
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

  const Chamber& chamber = rule.chamber();
  stride_ = std::ranges::max(chamber.layers(), {}, &Layer::wires).wires + window_columns;
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer) {
    for (int number = 0; number < chamber.layers()[layer].wires; ++number) {
      const Wire wire = make_wire(layer, number);
      place_of_[wire] = layer * stride_ + chamber.cell(wire).column;
    }
  }
  lit_.resize(chamber.layers().size() * stride_);
  keepers_.resize(lit_.size());
}

void Attribution::examine(const Frame& in, const Frame& out, std::size_t event) {
  firings_.clear();
  std::ranges::fill(keepers_, nobody);
  if ((out.flags[event] & flag::unjudged) != 0) return;

  conditioned_.hits.wires = in.wires_of(event);
  conditioned_.hits.tdc = in.has(content::tdc) ? in.tdc.data() + in.hit_begin[event] : nullptr;
  reference::condition(rule_.chamber(), rule_.conditions(), conditioned_);
  const std::vector wires = conditioned_.grid.wires(rule_.chamber());
  std::ranges::fill(lit_, 0);
  for (const Wire wire : wires) lit_[place_of_[wire]] = 1;
  for (const Superlayer& grid : rule_.chamber().superlayers()) {
    for (int layer = grid.first_layer; layer < grid.first_layer + grid.rows; ++layer)
      std::memcpy(&lit_[layer * stride_ + grid.columns], &lit_[layer * stride_], window_columns);
  }

  const auto templates = rule_.library().templates();
  for (std::size_t i = out.segment_begin[event]; i < out.segment_begin[event + 1]; ++i) {
    const Window window = out.segment_windows[i];
    const std::size_t first = firings_.size();
    fire(superlayer_of(window), cells_of(window));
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

Mask Attribution::cells_of(Window window) const {
  const Superlayer& grid = rule_.chamber().superlayers()[superlayer_of(window)];
  Mask cells = 0;
  for (int row = 0; row < grid.rows; ++row) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &lit_[(grid.first_layer + row) * stride_ + column_of(window)], sizeof bytes);
    cells |= (bytes * 0x0102040810204080 >> 56) << 8 * row;  // Gathers the low bit of each byte.
  }
  return cells;
}

void Attribution::fire(int superlayer, Mask cells) {
  for (std::size_t word = 0; word < words_; ++word) {
    std::uint64_t fired = applicable()[superlayer, word];
    for (int row = 0; row < max_rows; ++row) fired &= satisfied()[row, cells >> 8 * row & 0xff, word];
    for (; fired != 0; fired &= fired - 1) firings_.push_back(64 * word + std::countr_zero(fired));
  }
}

void Attribution::credit(Window window, Mask cells, std::uint16_t keeper) {
  const Superlayer& grid = rule_.chamber().superlayers()[superlayer_of(window)];
  for (; cells != 0; cells &= cells - 1) {
    const int bit = std::countr_zero(cells);
    const int column = column_of(window) + bit % window_columns;
    std::uint16_t& held = keepers_[(grid.first_layer + bit / window_columns) * stride_ + column -
                                   (column < grid.columns ? 0 : grid.columns)];
    held = held == nobody || held == keeper ? keeper : several;
  }
}

}  // namespace mdctrig
