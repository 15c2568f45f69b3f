#include "mdctrig/event/selection.hpp"

#include <algorithm>
#include <cassert>
#include <charconv>

#include "mdctrig/io/text.hpp"
#include "mdctrig/table_reading/table.hpp"

namespace mdctrig {
namespace {

/// Takes a number off the front of `text`.
template <class T>
bool take_number(std::string_view& text, T& value, int base = 10) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <class T>
bool admits(const std::vector<NumberRange<T>>& ranges, T number) {
  return ranges.empty() || std::ranges::any_of(ranges, [&](auto range) {
           return number >= range.first && number <= range.last;
         });
}

}  // namespace

template <class T>
NumberRange<T> NumberRange<T>::parse(std::string_view text) {
  std::string_view rest = text;
  NumberRange range{};
  bool good = take_number(rest, range.first);
  range.last = range.first;
  if (good && take_prefix(rest, "-")) good = take_number(rest, range.last);
  if (!good || !rest.empty() || range.first > range.last)
    throw Error("expected a number or a rising range such as 7-9, not '{}'", printable(text));
  return range;
}
template struct NumberRange<std::int64_t>;
template struct NumberRange<std::uint64_t>;

std::vector<std::size_t> Selection::find(const Frame& frame) const {
  std::vector<std::size_t> found;
  if (!admits(runs, frame.header.run)) return found;
  for (std::size_t event = 0; event < frame.header.events; ++event)
    if (admits(events, frame.numbers[event]) && (flags == 0 || (frame.flags[event] & flags) != 0))
      found.push_back(event);
  return found;
}

std::uint32_t parse_flag(std::string_view text) {
  const std::string name = normal_name(text);
  if (name == flag_name(flag::unjudged)) return flag::unjudged;
  if (name == flag_name(flag::passthrough) || name == "pass_through") return flag::passthrough;
  std::string_view rest = name;
  const int base = take_prefix(rest, "0x") ? 16 : 10;
  std::uint32_t bits = 0;
  if (!take_number(rest, bits, base) || !rest.empty() || bits == 0)
    throw Error("expected unjudged, passthrough or bits such as 0x100, not '{}'", printable(text));
  return bits;
}

std::string flag_name(std::uint32_t bit) {
  return bit == flag::unjudged      ? "unjudged"
         : bit == flag::passthrough ? "passthrough"
                                    : fmt::format("{:#x}", bit);
}

void copy_rows(const Frame& frame, const ByTable<std::vector<RowRange>>& rows, FrameDraft& copy) {
  for_each_column(
      [&](const ColumnInfo& column, auto from, auto to) {
        if (to.empty()) return;
        auto next = to.begin();
        if (column.form == ColumnForm::names) {
          std::ranges::copy(from, next);
        } else if (column.form == ColumnForm::offsets) {
          for (*next = 0; const RowRange range : rows[column.table]) {
            next[1] = next[0] + range.size();
            ++next;
          }
        } else if (!from.empty()) {
          for (const RowRange range : rows[column.table])
            next = std::ranges::copy(from.subspan(range.begin, range.size()), next).out;
        }
      },
      frame, copy);
}

void copy_events(const Frame& frame, std::span<const std::size_t> events, std::uint16_t columns, Bytes& out) {
  assert(!events.empty());
  FrameHeader header = frame.header;
  header.content &= columns | ~content::hit_columns;
  ByTable<std::vector<RowRange>> rows;
  for (const TableInfo& table : table_infos) {
    header.rows(table.table) = 0;
    for (const std::size_t event : events)
      header.rows(table.table) += rows[table.table].emplace_back(frame.rows_of(table.table, event)).size();
  }
  // A part of a frame must not be taken for a repeat of the whole frame, or of another part.
  if (header.events != frame.header.events) header.source = header.sequence = header.lowest_pending = 0;

  FrameDraft copy(header, out);
  copy_rows(frame, rows, copy);
  copy.seal();
}

}  // namespace mdctrig
