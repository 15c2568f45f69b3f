#include "mdctrig/menu/menu_stage.hpp"

#include <algorithm>
#include <ranges>

#include "mdctrig/event/selection.hpp"

namespace mdctrig {

Frame MenuStage::decide(const Menu& menu, const Frame& frame, std::uint16_t content, Bytes& out) {
  const std::size_t events = frame.header.events;
  held_.clear();
  for (const auto group : std::span(menu.lines) | std::views::chunk(LineFinder::most_lines)) {
    held_.resize(held_.size() + events);
    finder_.find(group, frame, std::span(held_).last(events));
  }

  FrameHeader header = frame.header;
  header.content = (header.content & (content::measured | content::truth)) | content;
  header.names = menu.lines.size();
  for (const TableInfo& table : table_infos) {
    header.rows(table.table) = 0;
    rows_[table.table].clear();
  }
  line_index_.clear();
  line_accepted_.clear();
  outcomes_.assign_range(frame.outcome);
  for (std::size_t event = 0; event < events; ++event) {
    const std::size_t first_line = line_index_.size();
    const bool whole = (frame.flags[event] & flag::whole) != 0;
    const bool rejected =
        !list_lines(menu, frame, event) && !whole && outcomes_[event] != outcome::past_limit;
    if (rejected) outcomes_[event] = outcome::rejected;
    for (const auto [table, name, bit] : table_infos) {
      const bool omitted =
          table == Table::hits ? (content & content::hits_omitted) != 0 && !whole : (content & bit) != bit;
      const RowRange rows = table == Table::lines ? RowRange{first_line, line_index_.size()}
                            : omitted || (rejected && table != Table::events) ? RowRange{}
                                                                              : frame.rows_of(table, event);
      header.rows(table) += rows_[table].emplace_back(rows).size();
    }
  }

  FrameDraft draft(header, out);
  copy_rows(frame, rows_, draft);
  std::ranges::copy(outcomes_, draft.outcome.begin());
  std::ranges::copy(line_index_, draft.line_index.begin());
  std::ranges::copy(line_accepted_, draft.line_accepted.begin());
  std::ranges::fill(draft.line_names, 0);
  for (const auto [index, one] : std::views::enumerate(menu.lines))
    std::ranges::copy(one.name, &draft.line_names[index * name_bytes]);
  draft.seal();
  return view_frame(draft.bytes);
}

bool MenuStage::list_lines(const Menu& menu, const Frame& frame, std::size_t event) {
  bool any = false;
  for (std::size_t word = event, first = 0; word < held_.size();
       word += frame.header.events, first += LineFinder::most_lines)
    for (std::uint64_t bits = held_[word]; bits != 0; bits &= bits - 1) {
      const std::size_t index = first + std::countr_zero(bits);
      const bool accepted = menu.lines[index].prescale_accepts(frame.header.run, frame.numbers[event]);
      line_index_.push_back(index);
      line_accepted_.push_back(accepted ? 1 : 0);
      any |= accepted;
    }
  return any;
}

}  // namespace mdctrig
