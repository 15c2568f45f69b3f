#include "mdctrig/training/hard_case_floors.hpp"

#include <fmt/format.h>

#include <ranges>

#include "mdctrig/training/threshold.hpp"

namespace mdctrig::train {
namespace {

constexpr std::size_t events_of_each_kind = 600;
/// Of the loss that a floor allows, the most that the templates may take for the threshold to heed the floor.
constexpr double most_for_templates = 0.7;

const HardCaseKind& kind_of_draw(std::size_t draw) { return hard_case_kind(first_hard_case + draw); }

}  // namespace

Events hard_cases_to_judge(const Events& events, const Chamber& chamber, const Conditions& conditions,
                           std::uint16_t columns) {
  Random random(0, 4);
  Events cases = hard_cases(events, chamber, conditions, columns, events_of_each_kind, random);
  std::ranges::replace_if(cases.labels, [](Label label) { return label < first_hard_case; }, ignored);
  return cases;
}

std::int32_t highest_threshold_for_floors(const ScoredHits& hard_cases, double retention) {
  const std::vector<Count> gated = hard_cases.at(-network::max_score);
  const auto meets_floors = [&](std::int32_t threshold) {
    const std::vector<Count> kept = hard_cases.at(threshold);
    return std::ranges::all_of(std::views::iota(0UZ, kept.size()), [&](std::size_t draw) {
      const double allowed = 1 - kind_of_draw(draw).floor(retention);
      return kept[draw].hits < fewest_floor_hits || kept[draw].lost_fraction() <= allowed ||
             gated[draw].lost_fraction() > most_for_templates * allowed;
    });
  };
  return highest_threshold_with(meets_floors);
}

std::string describe_hard_cases(Draws by_kind, double retention) {
  std::string text;
  for (const auto [draw, count] : std::views::enumerate(by_kind)) {
    if (count.hits == 0) continue;
    const HardCaseKind& kind = kind_of_draw(draw);
    const double kept = 1 - count.lost_fraction();
    text += fmt::format("  {:<29}{:6.2f}% of {} hits, {} {:.4g}%\n", kind.name, 100 * kept, count.hits,
                        kept < kind.floor(retention) ? "under its floor of" : "floor",
                        100 * kind.floor(retention));
  }
  return text.empty() ? text : "Retention in the hard cases that are made of those events:\n" + text;
}

}  // namespace mdctrig::train
