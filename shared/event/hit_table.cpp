#include "mdctrig/event/hit_table.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>

#include "mdctrig/io/csv.hpp"

namespace mdctrig {
namespace {

template <class T>
T real_value(const TableRow& row, std::size_t column, double scale) {
  using Limits = std::numeric_limits<T>;
  double value = row.real(column) * scale;
  if constexpr (Limits::is_integer) value = std::round(value);
  if (value < static_cast<double>(Limits::lowest()) || value >= static_cast<double>(Limits::max()) + 1)
    row.fail(column, "is out of range");
  return static_cast<T>(value);
}

template <class T>
T value_of(const TableRow& row, std::size_t column) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_same_v<T, std::uint64_t>)
    return row.unsigned_integer(column);
  else if constexpr (Limits::is_integer)
    return static_cast<T>(row.integer(column, Limits::min(), Limits::max()));
  else
    return real_value<T>(row, column, 1);
}

/// Adds to a refusal how the table could be read after all.
template <class Read>
auto with_advice(Read read) {
  try {
    return read();
  } catch (const MissingColumn& error) {
    throw MissingColumn(
        "{}; for other names, a channel number or a cell identifier, see --column and --bit-field",
        error.what());
  }
}

/// At most this many rows, if the file is no pipe. Memory that stays untouched costs nothing.
std::size_t most_rows_of(const std::string& csv_path) {
  constexpr std::size_t usual_shortest_row = 10;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(csv_path, error);
  return error ? 0 : std::min<std::uintmax_t>(size / usual_shortest_row, 1 << 27);
}

}  // namespace

HitTable::HitTable(const std::string& csv_path, const Chamber& chamber, const TableOptions& options,
                   bool chamber_is_named)
    : HitTable(csv_path, std::bind_front(read_csv, csv_path), most_rows_of(csv_path), chamber, options,
               chamber_is_named) {}

HitTable::HitTable(const ArrayTable& table, const Chamber& chamber, const TableOptions& options,
                   bool chamber_is_named)
    : HitTable(table.name, std::bind_front(read_arrays, std::cref(table)), 0, chamber, options,
               chamber_is_named) {}

HitTable::HitTable(const std::string& name, const Source& source, std::size_t most_rows,
                   const Chamber& chamber, const TableOptions& options, bool chamber_is_named)
    : header_{.chamber = chamber.id()} {
  HitLayout layout(options, chamber);
  WireCensus census(chamber);
  with_advice([&] {
    source(layout.columns(), [&](const TableRow& row) {
      if (max_event_hits_ == 0) start(row, most_rows);
      add(row, layout, census);
    });
  });
  census.refuse_counting_from_1(name);
  refuse_foreign_wires(chamber);
  if (!chamber_is_named) census.refuse_smaller_chamber(name);
}

void HitTable::start(const TableRow& row, std::size_t most_rows) {
  rows_.wires.reserve(most_rows);
  std::size_t column = HitLayout::first_hit_column;
  for_each_hit_column(
      [&](auto bit, auto& values) {
        if (!row.has(column++)) return;
        header_.content |= bit;
        values.reserve(most_rows);
      },
      rows_);
  max_event_hits_ = max_event_hits(header_.content);
}

void HitTable::add(const TableRow& row, HitLayout& layout, WireCensus& census) {
  if (row.is_empty_list() && row.is_empty(HitLayout::event)) return;  // It has no number either.
  const Name name{row.has(HitLayout::run) ? value_of<std::int64_t>(row, HitLayout::run) : 0,
                  row.unsigned_integer(HitLayout::event)};
  if (current_ == nullptr || current_->name != name) enter_event(row, name);
  Event& event = *current_;
  if (row.is_in_list() && event.entry != row.line())
    row.fail(HitLayout::event,
             fmt::format("is also that of entry {}; name a run column, or number the entries", event.entry));
  if (row.has(HitLayout::flags)) event.flags |= value_of<std::uint32_t>(row, HitLayout::flags);
  if (row.is_empty_list()) return;
  if (event.hits++ == max_event_hits_) row.fail(HitLayout::event, "has too many hits for a frame of 4 MiB");

  const Wire wire = layout.wire_of(row);
  rows_.wires.push_back(wire);
  ++event.rows.back().end;
  std::size_t next = HitLayout::first_hit_column;
  for_each_hit_column(
      [&]<class T>(auto bit, Buffer<T>& values) {
        const std::size_t column = next++;
        if ((header_.content & bit) == 0) return;
        // Background has no momentum, angle or type, and pandas writes that as nothing.
        const bool may_be_empty = (bit & content::truth & ~content::track) != 0;
        values.push_back(may_be_empty && row.is_empty(column) ? T{}
                         : layout.scale(column) == 0          ? value_of<T>(row, column)
                                                     : real_value<T>(row, column, layout.scale(column)));
      },
      rows_);

  if ((event.flags & flag::unjudged) != 0 || census.add(wire)) return;
  event.has_foreign_wire = true;
  if (first_foreign_wire_.empty())
    first_foreign_wire_ = fmt::format("{}: layer {} wire {}", row.place(), layer_of(wire), number_of(wire));
}

void HitTable::enter_event(const TableRow& row, const Name& name) {
  const auto [entry, is_new] = index_.try_emplace(name, events_.size());
  if (is_new) events_.push_back({.name = name, .entry = row.line()});
  current_ = &events_[entry->second];
  current_->rows.push_back({rows_.wires.size(), rows_.wires.size()});
}

/// A table does not name its chamber. A stray wire is the trigger's to flag; strays all over are a mistake.
void HitTable::refuse_foreign_wires(const Chamber& chamber) const {
  const auto foreign = std::ranges::count_if(events_, &Event::has_foreign_wire);
  if (2 * foreign > std::ssize(events_))
    throw Error(
        "{}, which the chamber {} lacks; {} of {} events have such wires, so check the --geometry or "
        "--library, and --count-from-1",
        first_foreign_wire_, chamber.describe(), foreign, events_.size());
}

bool HitTable::read(Bytes& out, std::uint64_t decision) {
  header_.decision = decision;
  if (!builder_) builder_.emplace(header_);
  const std::size_t before = out.size();
  for (; next_event_ < events_.size() && out.size() == before; ++next_event_) {
    const Event& event = events_[next_event_];
    builder_->add(event.name.first, event.name.second, event.flags, rows_, event.rows, out);
  }
  if (out.size() == before) builder_->flush(out);
  return out.size() != before;
}

std::vector<std::string> hit_table_columns(std::span<const std::string> names, const TableOptions& options,
                                           const std::string& table) {
  const HitLayout layout(options, stcf_chamber());
  std::vector<std::string> needed;
  for (const auto found : with_advice([&] { return find_arrays(names, layout.columns(), table); }))
    if (found && std::ranges::count(needed, names[*found]) == 0) needed.push_back(names[*found]);
  return needed;
}

}  // namespace mdctrig
