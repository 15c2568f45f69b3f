#include "mdctrig/event/hit_table.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>

#include "mdctrig/io/csv.hpp"

namespace mdctrig {
namespace {

template <class T>
T value_of(const TableRow& row, std::size_t column, std::optional<double> scale, bool empty_is_0) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::is_integer) {
    if (!scale) {
      if (empty_is_0 && row.is_empty(column)) return 0;
      if constexpr (std::is_same_v<T, std::uint64_t>)
        return row.unsigned_integer(column);
      else
        return static_cast<T>(row.integer(column, Limits::min(), Limits::max()));
    }
  }
  double value = row.real(column, empty_is_0) * scale.value_or(1);
  if constexpr (Limits::is_integer) value = std::round(value);
  if (value < static_cast<double>(Limits::lowest()) || value >= static_cast<double>(Limits::max()) + 1)
    row.fail(column, "is out of range");
  return static_cast<T>(value);
}

/// Appends a column of a block to `values`, or zeros if the table lacks it.
template <class T>
void append_column(TableBlock& rows, std::size_t column, Buffer<T>& values, std::optional<double> scale = {},
                   bool empty_is_0 = false) {
  if (!rows.has(column)) return values.resize(values.size() + rows.size(), 0);
  values.resize(values.size() + rows.size());
  // The integers that a T holds as they are.
  constexpr std::int64_t high = INT64_MAX >> std::max(63 - std::numeric_limits<T>::digits, 0);
  constexpr std::int64_t low = std::is_signed_v<T> ? -high : 0;
  rows.read_column(column, scale ? 0 : low, scale ? 0 : high, &values[values.size() - rows.size()],
                   [&](const TableRow& row) { return value_of<T>(row, column, scale, empty_is_0); });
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

std::size_t most_rows_of(const ArrayTable& table) {
  std::size_t most = 0;
  for (const ArrayColumn& column : table.columns)
    most = std::max(most, std::visit([](auto values) { return values.size(); }, column.values));
  return most;
}

/// Asks for huge pages, since the faults of small ones cost as much as reading a large table does.
template <class T>
void reserve_rows(Buffer<T>& values, std::size_t rows) {
  values.reserve(rows);
  void* start = values.data();
  std::size_t bytes = rows * sizeof(T);
  if (constexpr std::size_t huge_page = 2 << 20; std::align(huge_page, huge_page, start, bytes) != nullptr)
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace

HitTable::HitTable(const std::string& csv_path, const Chamber& chamber, const TableOptions& options,
                   bool chamber_is_named)
    : HitTable(csv_path, std::bind_front(read_csv_blocks, csv_path), most_rows_of(csv_path), chamber, options,
               chamber_is_named) {}

HitTable::HitTable(const ArrayTable& table, const Chamber& chamber, const TableOptions& options,
                   bool chamber_is_named)
    : HitTable(table.name, std::bind_front(read_arrays, std::cref(table)), most_rows_of(table), chamber,
               options, chamber_is_named) {}

HitTable::HitTable(const std::string& name, const Source& source, std::size_t most_rows,
                   const Chamber& chamber, const TableOptions& options, bool chamber_is_named)
    : header_{.chamber = chamber.id()} {
  HitLayout layout(options, chamber);
  WireCensus census(chamber);
  with_advice([&] {
    source(layout.columns(), [&](TableBlock& rows) {
      if (max_event_hits_ == 0) start(rows, most_rows);
      add(rows, layout, census);
    });
  });
  census.refuse_counting_from_1(name);
  refuse_foreign_wires(chamber);
  if (!chamber_is_named) census.refuse_smaller_chamber(name);
}

void HitTable::start(const TableBlock& rows, std::size_t most_rows) {
  reserve_rows(rows_.wires, most_rows);
  std::size_t column = HitLayout::first_hit_column;
  for_each_hit_column(
      [&](auto bit, auto& values) {
        if (!rows.has(column++)) return;
        header_.content |= bit;
        reserve_rows(values, most_rows);
      },
      rows_);
  max_event_hits_ = max_event_hits(header_.content);
}

void HitTable::add(TableBlock& rows, HitLayout& layout, WireCensus& census) {
  if (rows.is_empty_list() && rows[0].is_empty(HitLayout::event)) return;  // It has no number either.
  runs_.clear();
  numbers_.clear();
  flags_.clear();
  append_column(rows, HitLayout::event, numbers_);
  append_column(rows, HitLayout::run, runs_);
  append_column(rows, HitLayout::flags, flags_);
  if (rows.is_empty_list()) {
    find_event(rows, 0).flags |= flags_[0];
    return;
  }

  const std::size_t first = rows_.wires.size();
  rows_.wires.resize(first + rows.size());
  const std::span wires = std::span(rows_.wires).subspan(first);
  layout.read_wires(rows, wires.data());
  std::size_t next = HitLayout::first_hit_column;
  for_each_hit_column(
      [&](auto bit, auto& values) {
        const std::size_t column = next++;
        // Background has no momentum, angle or type, and pandas writes that as nothing.
        const bool empty_is_0 = (bit & content::truth & ~content::track) != 0;
        if (rows.has(column)) append_column(rows, column, values, layout.scale(column), empty_is_0);
      },
      rows_);

  for (std::size_t begin = 0, end = 0; begin < wires.size(); begin = end) {
    std::uint32_t flags = 0;
    for (; end < wires.size() && numbers_[end] == numbers_[begin] && runs_[end] == runs_[begin]; ++end)
      flags |= flags_[end];
    Event& event = find_event(rows, begin);
    event.flags |= flags;
    event.hits += end - begin;
    if (event.hits > max_event_hits_)
      rows[end - 1].fail(HitLayout::event, "has too many hits for a frame of 4 MiB");
    if (!event.rows.empty() && event.rows.back().end == first + begin)
      event.rows.back().end = first + end;
    else
      event.rows.push_back({first + begin, first + end});

    if ((event.flags & flag::unjudged) != 0) continue;
    const std::optional<std::size_t> foreign = census.add(wires.subspan(begin, end - begin));
    event.has_foreign_wire |= foreign.has_value();
    if (foreign && first_foreign_wire_.empty()) {
      const Wire wire = wires[begin + *foreign];
      first_foreign_wire_ = fmt::format("{}: layer {} wire {}", rows[begin + *foreign].place(),
                                        layer_of(wire), number_of(wire));
    }
  }
}

HitTable::Event& HitTable::find_event(TableBlock& rows, std::size_t row) {
  const Name name{runs_[row], numbers_[row]};
  const auto [found, is_new] = index_.try_emplace(name, events_.size());
  if (is_new) events_.push_back({.name = name, .entry = rows[row].line()});
  Event& event = events_[found->second];
  if (rows.is_list() && event.entry != rows[row].line())
    rows[row].fail(
        HitLayout::event,
        fmt::format("is also that of entry {}; name a run column, or number the entries", event.entry));
  return event;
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
