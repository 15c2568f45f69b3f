#include "mdctrig/evaluation/menu_counter.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "mdctrig/evaluation/figure_json.hpp"
#include "mdctrig/evaluation/text_table.hpp"
#include "mdctrig/evaluation/track_matching.hpp"

namespace mdctrig {

void MenuCounter::count(const Frame& in, const Frame& out, const Frame& decided, std::size_t event,
                        std::uint64_t draw) {
  const bool can_tell = in.has(content::track) && (out.flags[event] & flag::unjudged) == 0;
  const int findable = can_tell && std::ranges::count_if(TrackMatching(in, out, event).particles,
                                                         &TrackMatching::Particle::is_findable) >= 2
                           ? 1
                           : 0;
  const std::span counts = tally_.of_draw(draw);
  counts[events] += 1;
  counts[findable_events] += findable;
  if (decided.outcome[event] != outcome::rejected) {
    counts[accepted] += 1;
    counts[accepted_findable] += findable;
  }
  const RowRange rows = decided.rows_of(Table::lines, event);
  const bool by_one_line = std::ranges::count(decided.line_accepted.subspan(rows.begin, rows.size()), 1) == 1;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const std::span of_line = counts.subspan(first_of_line(decided.line_index[row]));
    of_line[held] += 1;
    if (decided.line_accepted[row] == 0) continue;
    of_line[accepted] += 1;
    of_line[alone] += by_one_line ? 1 : 0;
    of_line[accepted_findable] += findable;
  }
}

MenuFigures MenuCounter::figures() const {
  MenuFigures result{tally_.ratio(accepted, events), tally_.ratio(accepted_findable, findable_events)};
  for (const MenuLine& line : menu_.lines) {
    const std::size_t first = first_of_line(result.lines.size());
    result.lines.push_back({line.name, tally_.ratio(first + held, events),
                            tally_.ratio(first + accepted, events), tally_.ratio(first + alone, events),
                            tally_.ratio(first + accepted_findable, findable_events)});
  }
  return result;
}

std::string menu_table(const MenuFigures& menu) {
  using namespace text_table;
  std::vector<Row> rows{{"line", "holds for", "accepts", "alone accepts", "efficiency, two findable tracks"}};
  for (const LineFigures& line : menu.lines)
    rows.push_back({line.name, percent(line.held), percent(line.accepted), percent(line.alone),
                    percent(line.efficiency)});
  rows.push_back({"(the menu)", "-", percent(menu.accepted), "-", percent(menu.efficiency)});
  return table(rows);
}

nlohmann::ordered_json menu_json(const MenuFigures& menu) {
  nlohmann::ordered_json json;
  put(json, "accepted", menu.accepted);
  put(json, "efficiency", menu.efficiency);
  for (const LineFigures& line : menu.lines) {
    nlohmann::ordered_json& row = json["lines"].emplace_back(nlohmann::ordered_json{{"line", line.name}});
    put(row, "held", line.held);
    put(row, "accepted", line.accepted);
    put(row, "alone", line.alone);
    put(row, "efficiency", line.efficiency);
  }
  return json;
}

}  // namespace mdctrig
