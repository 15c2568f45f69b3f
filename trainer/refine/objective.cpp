#include "trainer/refine/objective.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <numeric>

#include "trainer/bits.hpp"

namespace mdctrig::train {
namespace {

template <class Table>
Table sum_over(std::span<const Table> tables, std::uint64_t superlayers) {
  Table sum{};
  for (const int superlayer : SetBits(superlayers))
    for (std::size_t i = 0; i < sum.size(); ++i)
      for (std::size_t j = 0; j < sum[i].size(); ++j) sum[i][j] += tables[superlayer][i][j];
  return sum;
}

std::uint8_t row_of(Mask mask, int row) { return static_cast<std::uint8_t>(mask >> row * window_columns); }

int random_cell(Patch cells, Random& random) {
  for (std::size_t skip = random.below(std::popcount(cells)); skip > 0; --skip) cells &= cells - 1;
  return std::countr_zero(cells);
}

}  // namespace

Objective::Objective(const Events& events, const Chamber& chamber, unsigned threads)
    : arena_(std::min<int>(threads, tbb::this_task_arena::max_concurrency())) {
  for (int superlayer = 0; superlayer < std::ssize(chamber.superlayers()); ++superlayer)
    strips_.emplace_back(events, chamber, superlayer);
}

template <class Visit>
void Objective::for_each_strip(std::uint64_t superlayers, Visit visit) {
  arena_.execute([&] {
    tbb::parallel_for(
        std::size_t{0}, strips_.size(),
        [&](std::size_t superlayer) {
          if (superlayers & bit(superlayer)) visit(strips_[superlayer], superlayer);
        },
        tbb::simple_partitioner());
  });
}

void Objective::set_weights(const Weights& weights, float cell_price) {
  cell_price_ = cell_price;
  for (std::size_t superlayer = 0; superlayer < strips_.size(); ++superlayer)
    strips_[superlayer].set_weights(weights[superlayer]);
}

void Objective::count(const Pattern& pattern, int change) {
  for_each_strip(pattern.superlayers,
                 [&](Strip& strip, std::size_t) { strip.count(pattern.trigger, pattern.recovery, change); });
}

/// Chooses the best recovery for `superlayers`, row by row, and then the superlayers in which that gains.
Pattern Objective::best_recovery(Patch trigger, std::span<const RecoveryGains> gains,
                                 std::uint64_t superlayers) const {
  const RecoveryGains sum = sum_over(gains, superlayers);
  const Mask required = transposed(trigger);  // A segment includes the hits that made it.
  Mask recovery = 0;
  for (int row = 0; row < max_rows; ++row) {
    const auto net = [&](unsigned cells) { return sum[cells][row] - cell_price_ * std::popcount(cells); };
    const unsigned least = row_of(required, row);
    unsigned best = least;
    for (unsigned cells = least; cells < sum.size(); cells = (cells + 1) | least)
      if (net(cells) > net(best)) best = cells;
    recovery |= Mask{best} << row * window_columns;
  }

  Pattern pattern{trigger, transposed(recovery), 0, -cell_price_ * std::popcount(recovery & ~required)};
  for (std::size_t superlayer = 0; superlayer < gains.size(); ++superlayer) {
    float gain = 0;
    for (int row = 0; row < max_rows; ++row) gain += gains[superlayer][row_of(recovery, row)][row];
    if (gain <= 0) continue;
    pattern.superlayers |= bit(superlayer);
    pattern.gain += gain;
  }
  return pattern;
}

std::vector<Pattern> Objective::complete(std::span<const Patch> triggers, std::uint64_t hint) {
  recovery_gains_.resize(triggers.size() * strips_.size());
  const auto gains_of = [&](std::size_t i) {
    return std::span(recovery_gains_).subspan(i * strips_.size(), strips_.size());
  };
  for_each_strip(every_superlayer(), [&](Strip& strip, std::size_t superlayer) {
    for (std::size_t i = 0; i < triggers.size(); ++i)
      strip.recovery_gains(triggers[i], gains_of(i)[superlayer]);
  });

  std::vector<Pattern> patterns(triggers.size());
  for (std::size_t i = 0; i < triggers.size(); ++i) {
    patterns[i].trigger = triggers[i];
    for (const std::uint64_t start : {hint, every_superlayer()}) {
      Pattern pattern = best_recovery(triggers[i], gains_of(i), start);
      if (pattern.superlayers != start)
        pattern = best_recovery(triggers[i], gains_of(i), pattern.superlayers);
      if (pattern.gain > patterns[i].gain) patterns[i] = pattern;
    }
  }
  return patterns;
}

std::vector<Patch> Objective::extend(std::span<const Patch> bases, std::uint64_t superlayers,
                                     std::size_t count) {
  extension_gains_.resize(bases.size() * strips_.size());
  const auto gains_of = [&](std::size_t i) {
    return std::span(extension_gains_).subspan(i * strips_.size(), strips_.size());
  };
  for_each_strip(superlayers, [&](Strip& strip, std::size_t superlayer) {
    for (std::size_t i = 0; i < bases.size(); ++i) strip.extension_gains(bases[i], gains_of(i)[superlayer]);
  });

  std::vector<std::pair<float, Patch>> ranked;
  for (std::size_t i = 0; i < bases.size(); ++i) {
    const auto sum = sum_over<ExtensionGains>(gains_of(i), superlayers);
    for (int added = 0; added < patch_cells; ++added) {
      const Patch trigger = bases[i] | bit(added);
      float gain = 0;
      for (int cell = 0; cell < patch_cells; ++cell)
        gain += trigger & bit(cell) ? sum[cell][added] : std::max(sum[cell][added] - cell_price_, 0.0F);
      if (gain > 0) ranked.emplace_back(gain, trigger);
    }
  }
  std::ranges::sort(ranked, std::greater());
  std::vector<Patch> best;
  for (const auto& [gain, trigger] : ranked)
    if (best.size() < count && !std::ranges::contains(best, trigger)) best.push_back(trigger);
  return best;
}

std::vector<Pattern> Objective::seeds(std::size_t count, int cells, Random& random) const {
  std::vector<std::pair<int, Strip::Loss>> losses;
  std::vector<double> cumulative{0};
  for (int superlayer = 0; superlayer < std::ssize(strips_); ++superlayer) {
    for (const Strip::Loss& loss : strips_[superlayer].losses()) {
      losses.emplace_back(superlayer, loss);
      cumulative.push_back(cumulative.back() + loss.weight);
    }
  }

  std::vector<Pattern> seeds;
  for (std::size_t i = 0; i < count && !losses.empty(); ++i) {
    const auto drawn = std::ranges::upper_bound(cumulative, random.uniform() * cumulative.back());
    const auto& [superlayer, loss] = losses[drawn - cumulative.begin() - 1];
    const int column = random.below(window_columns);
    const Patch signal = strips_[superlayer].signal_at(loss.column - column);
    Patch trigger = bit(column * max_rows + loss.row);
    while (trigger != signal && std::popcount(trigger) < cells)
      trigger |= bit(random_cell(signal & ~trigger, random));
    seeds.push_back({.trigger = shifted(trigger, shift_to_centre(trigger)), .superlayers = bit(superlayer)});
  }
  return seeds;
}

}  // namespace mdctrig::train
