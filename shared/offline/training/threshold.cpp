#include "mdctrig/training/threshold.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <map>
#include <ranges>

#include "mdctrig/training/levels.hpp"

namespace mdctrig::train {
namespace {

/// A level with fewer draws than this is judged only as part of the whole sample. A margin of its own would
/// be so wide that it would cost most of the rejection.
constexpr std::ptrdiff_t fewest_draws = 100;

/// The draws at each level. The events of a draw share their background, so its first event gives its level.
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

/// Events simulated at one raised level of background scatter into the neighbouring levels, which then hold
/// only its quietest or busiest events. A level counts as such a tail if a raised neighbour has over three
/// times as many draws.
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

std::int32_t highest_threshold_with(const std::function<bool(std::int32_t)>& good) {
  std::int32_t met = -network::max_score;
  for (std::int32_t too_high = good(met) ? network::max_score + 1 : met; met + 1 < too_high;) {
    const std::int32_t middle = met + (too_high - met) / 2;
    (good(middle) ? met : too_high) = middle;
  }
  return met;
}

Tuned tune_threshold(const Library& library, const Events& held_out, const Events& training, Scorer& score,
                     double retention, double margin, std::int32_t at_most) {
  assert(library.network() != nullptr);
  const double usual = usual_background(held_out);
  const ScoredHits judged = score.signal_scores(library, held_out);
  const ScoredHits seen = score.signal_scores(library, training);
  const auto all_levels = draws_by_level(held_out, usual);
  auto seen_levels = draws_by_level(training, usual);
  auto levels = all_levels;
  std::erase_if(levels, [&, signal = judged.at(0)](const auto& level) {
    return std::ranges::count_if(picked(signal, level.second), &Count::hits) < fewest_draws ||
           is_tail(all_levels, level.first);
  });

  const auto assured_at = [&](std::int32_t threshold) {
    const std::vector<Count> fresh = judged.at(threshold);
    const std::vector<Count> trained = seen.at(threshold);
    double lowest = assured_retention(fresh, trained, margin);
    for (const auto& [level, draws] : levels)
      lowest = std::min(lowest,
                        assured_retention(picked(fresh, draws), picked(trained, seen_levels[level]), margin));
    return lowest;
  };
  const std::int32_t met = highest_threshold_with(
      [&](std::int32_t threshold) { return threshold <= at_most && assured_at(threshold) >= retention; });

  Tuned tuned{.library = library.with_threshold(met), .assured_retention = assured_at(met)};
  tuned.held_out = score(tuned.library, held_out);
  for (const auto& [level, draws] : levels)
    tuned.levels.push_back({level, total_of(picked(tuned.held_out.signal_draws, draws)),
                            total_of(picked(tuned.held_out.noise_draws, draws))});
  return tuned;
}

}  // namespace mdctrig::train
