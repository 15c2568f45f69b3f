#include "mdctrig/training/threshold.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <map>
#include <ranges>

#include "mdctrig/training/levels.hpp"

namespace mdctrig::train {
namespace {

/// A level of fewer is judged only as part of the whole: its margin alone would cost most of the rejection.
constexpr std::ptrdiff_t fewest_draws = 100;

/// The draws at each level. Events of one draw have the same background, so the first speaks for all.
std::map<int, std::vector<std::uint32_t>> draws_by_level(const Events& events, double usual) {
  const std::vector<int> levels = background_levels(events, usual);
  std::map<int, std::vector<std::uint32_t>> draws;
  std::vector<bool> placed(events.draw_count());
  for (std::size_t event = 0; event < events.size(); ++event) {
    if (!placed[events.draws[event]]) draws[levels[event]].push_back(events.draws[event]);
    placed[events.draws[event]] = true;
  }
  return draws;
}

/// A raised level scatters into those next to it. Such a tail is no level of its own.
bool is_tail(const std::map<int, std::vector<std::uint32_t>>& draws, int level) {
  const auto dwarfed_by = [&](int other) {
    return other > 1 && draws.contains(other) && draws.at(other).size() > 3 * draws.at(level).size();
  };
  return level > 1 && (dwarfed_by(level - 1) || dwarfed_by(level + 1));
}

std::vector<Count> picked(Draws counts, std::span<const std::uint32_t> draws) {
  return draws | std::views::transform([&](std::uint32_t draw) { return counts[draw]; }) |
         std::ranges::to<std::vector>();
}

}  // namespace

std::string Tuned::describe_levels() const {
  std::string text;
  if (levels.size() < 2) return text;
  for (const LevelScore& one : levels) {
    text += fmt::format("  {:<18}retention {:.2f}%", fmt::format("{} × usual", one.level),
                        100 * (1 - one.signal.lost_fraction()));
    if (one.noise.hits > 0) text += fmt::format(", rejection {:.2f}%", 100 * one.noise.lost_fraction());
    text += '\n';
  }
  return "By level of background:\n" + text;
}

Tuned tune_threshold(const Library& library, const Events& held_out, const Events& training, Scorer& score,
                     double retention, double margin) {
  assert(library.network() != nullptr);
  const double usual = usual_background(held_out);
  const auto judged_draws = draws_by_level(held_out, usual);
  auto seen_draws = draws_by_level(training, usual);

  const auto judge = [&](std::int32_t threshold) {
    const Library moved = library.with_threshold(threshold);
    const Score judged = score(moved, held_out);
    const Score seen = score(moved, training);
    Tuned tuned{moved, judged, {}, assured_retention(judged.signal_draws, seen.signal_draws, margin)};
    for (const auto& [level, draws] : judged_draws) {
      const std::vector<Count> signal = picked(judged.signal_draws, draws);
      if (std::ranges::count_if(signal, &Count::hits) < fewest_draws || is_tail(judged_draws, level))
        continue;
      tuned.levels.push_back({level, total_of(signal), total_of(picked(judged.noise_draws, draws))});
      tuned.assured_retention =
          std::min(tuned.assured_retention,
                   assured_retention(signal, picked(seen.signal_draws, seen_draws[level]), margin));
    }
    return tuned;
  };

  Tuned best = judge(-network::max_score);
  for (std::int32_t too_high = network::max_score + 1; best.assured_retention >= retention;) {
    const std::int32_t met = best.library.network()->threshold;
    if (met + 1 == too_high) break;
    const std::int32_t threshold = met + (too_high - met) / 2;
    if (Tuned tried = judge(threshold); tried.assured_retention >= retention)
      best = std::move(tried);
    else
      too_high = threshold;
  }
  return best;
}

}  // namespace mdctrig::train
