// Faults of the chamber and its electronics, laid over recorded hits.
#include <algorithm>
#include <cmath>
#include <limits>

#include "mdctrig/simulation/dead_wires.hpp"
#include "mdctrig/training/hard_cases/draft.hpp"

namespace mdctrig::train::hard {
namespace {

constexpr int faulty_boards = 3;  ///< In one event.

/// The wires of a front-end board that has this hit. How boards are cabled differs between chambers, so the
/// board may start in any row and column, and one in four is as tall as its superlayer.
std::vector<Wire> board_around(const DraftHit& hit, Draft& draft) {
  const Cell cell = draft.chamber.cell(hit.wire);
  const Superlayer& superlayer = draft.chamber.superlayers()[cell.superlayer];
  const int rows = std::min(draft.random.chance(0.25) ? max_rows : DeadWires::board_rows, superlayer.rows);
  const int columns = std::min(DeadWires::board_columns, superlayer.columns);
  const int first_row = std::min(cell.row - cell.row % rows, superlayer.rows - rows);
  const int first_column = cell.column - draft.random.below(columns);
  std::vector<Wire> wires;
  for (int row = first_row; row < first_row + rows; ++row)
    for (int column = first_column; column < first_column + columns; ++column)
      if (const auto wire = draft.chamber.wire_at({cell.superlayer, row, column})) wires.push_back(*wire);
  std::ranges::sort(wires);
  return wires;
}

std::int32_t rounded(double value) {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<std::int32_t>(std::clamp<double>(std::round(value), Limits::min(), Limits::max()));
}

/// Changes the signal's times, in all layers or in a run of superlayers. The background's stay as they are:
/// it comes at all times, and the readout's window does not move with a fault.
template <class Change>
void change_times(Draft& draft, Change change) {
  int first = 0;
  int last = static_cast<int>(std::ssize(draft.chamber.superlayers())) - 1;
  if (draft.random.chance(0.3)) {
    first = draft.between(0, last);
    last = draft.between(first, last);
  }
  for (DraftHit& hit : draft.hits) {
    const int superlayer = draft.superlayer_of(hit);
    if (!is_signal(hit.label) || superlayer < first || superlayer > last) continue;
    hit.tdc = rounded(change(hit.tdc));
    hit.label = draft.at_risk;
  }
}

}  // namespace

void blank_a_superlayer(Draft& draft) {
  const int blank = draft.random.below(static_cast<int>(std::ssize(draft.chamber.superlayers())));
  std::erase_if(draft.hits, [&](const DraftHit& hit) { return draft.superlayer_of(hit) == blank; });
  for (DraftHit& hit : draft.hits)
    if (is_signal(hit.label) && std::abs(draft.superlayer_of(hit) - blank) == 1) hit.label = draft.at_risk;
}

void blank_boards(Draft& draft) {
  for (int i = 0; i < faulty_boards; ++i) {
    const DraftHit* const chosen = draft.any_signal_hit();
    if (chosen == nullptr) return;
    const DraftHit lost = *chosen;
    const std::vector<Wire> board = board_around(lost, draft);
    std::erase_if(draft.hits,
                  [&](const DraftHit& hit) { return std::ranges::binary_search(board, hit.wire); });
    for (DraftHit& hit : draft.hits) {
      if (hit.track == lost.track && std::abs(layer_of(hit.wire) - layer_of(lost.wire)) <= max_rows)
        hit.label = draft.at_risk;
    }
  }
}

/// The board's false hits are ignored: a network that had to reject them would lose the track among them.
void fire_boards(Draft& draft) {
  std::vector<DraftHit> false_hits;
  for (int i = 0; i < faulty_boards; ++i) {
    const DraftHit* const chosen = draft.any_signal_hit();
    if (chosen == nullptr) break;
    const std::vector<Wire> board = board_around(*chosen, draft);
    // A board fires at one moment, or each of its wires at its own. Background hits lend the values.
    const bool at_once = draft.random.chance(0.5);
    const auto any_background = [&] {
      const DraftHit* const hit = draft.any_hit([](const DraftHit& one) { return one.label == background; });
      return hit != nullptr ? *hit : *chosen;
    };
    DraftHit noise = any_background();
    for (const Wire wire : board) {
      if (!at_once) noise = any_background();
      false_hits.push_back({wire, ignored, 0, noise.tdc, noise.adc});
      const auto real = std::ranges::find(draft.hits, wire, &DraftHit::wire);
      if (real == draft.hits.end()) continue;
      real->label = is_signal(real->label) ? draft.at_risk : ignored;
      // A wire reports its first pulse, which is as often the false one.
      if (draft.random.chance(0.5)) real->tdc = noise.tdc;
    }
  }
  draft.hits.append_range(false_hits);
}

void shift_times(Draft& draft) {
  const double shift =
      draft.tdc.width() * draft.random.uniform(-1, 1) * (draft.random.chance(0.15) ? 2.5 : 1.1);
  change_times(draft, [&](double tdc) { return tdc + shift; });
}

// A sample does not say whether its `tdc` counts up or down, so the next two go either way.

void stretch_times(Draft& draft) {
  const double start = draft.random.chance(0.5) ? draft.tdc.low : draft.tdc.high;
  const double factor = draft.random.uniform(1.2, 2.2);
  change_times(draft, [&](double tdc) { return start + factor * (tdc - start); });
}

void delay_some_times(Draft& draft) {
  const double share = draft.random.uniform(0.1, 0.4);
  const double mean = draft.random.sign() * draft.tdc.width();
  change_times(draft, [&](double tdc) {
    return draft.random.chance(share) ? tdc + mean * draft.random.exponential(1) : tdc;
  });
}

void change_the_gain(Draft& draft) {
  const double gain = std::exp2(draft.random.uniform(-1, 1));
  for (DraftHit& hit : draft.hits) {
    hit.adc = rounded(gain * hit.adc);
    if (is_signal(hit.label)) hit.label = draft.at_risk;
  }
}

}  // namespace mdctrig::train::hard
