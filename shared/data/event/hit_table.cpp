#include "mdctrig/event/hit_table.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <utility>

#include "mdctrig/table_reading/csv.hpp"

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

/// Appends a column of a block to `values`.
template <class T>
void append_column(TableBlock& rows, std::size_t column, Buffer<T>& values, std::optional<double> scale,
                   bool empty_is_0) {
  values.resize(values.size() + rows.size());
  T* const out = &values[values.size() - rows.size()];
  // The range of integers that T holds exactly.
  constexpr std::int64_t high = INT64_MAX >> std::max(63 - std::numeric_limits<T>::digits, 0);
  constexpr std::int64_t low = std::is_signed_v<T> ? -high : 0;
  const auto read = [&](const TableRow& row) { return value_of<T>(row, column, scale, empty_is_0); };
  if (!scale) return rows.read_column(column, low, high, out, read);
  for (std::size_t row = 0; row < rows.size(); ++row) out[row] = read(rows[row]);
}

/// Extends the view `lent` over a column of this block, if the values follow it in memory and need no
/// conversion. Returns whether it did.
template <class T>
bool borrow_column(const TableBlock& rows, std::size_t column, std::span<const T>& lent) {
  const std::optional<ArrayValues> array = rows.array(column);
  const auto* const next = array ? std::get_if<std::span<const T>>(&*array) : nullptr;
  if (next == nullptr || (!lent.empty() && next->data() != lent.data() + lent.size())) return false;
  if constexpr (std::is_floating_point_v<T>) {
    if (!all_finite<T>(*next)) return false;
  }
  lent = {next->data() - lent.size(), lent.size() + next->size()};
  return true;
}

/// A row's event number, run or flags, or 0 if the table lacks that column.
template <class T>
T key_of(const TableRow& row, std::size_t column) {
  return row.has(column) ? value_of<T>(row, column, std::nullopt, false) : 0;
}

/// A row's decision hash. If another program has rounded the hash, the row still counts as filtered.
std::uint64_t decision_of(const TableRow& row) try {
  return row.is_empty(HitLayout::decision) ? 0 : row.bits(HitLayout::decision);
} catch (const Error&) {
  return unknown_decision;
}

/// Calls `read`, and adds advice on the relevant options to any error about a missing column.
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

/// A generous estimate of the file's rows, or 0 for a pipe. Reserved memory costs nothing until it is
/// touched.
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

/// Reserves room in huge pages, since faulting in small pages takes as long as reading a large table.
template <class T>
void reserve_rows(Buffer<T>& values, std::size_t rows) {
  values.reserve(rows);
  void* start = values.data();
  std::size_t bytes = rows * sizeof(T);
  if (constexpr std::size_t huge_page = 2 << 20; std::align(huge_page, huge_page, start, bytes) != nullptr)
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace

HitTable::HitTable(const std::string& csv_path, const Chamber& chamber, const ReadOptions& options,
                   bool chamber_is_named)
    : HitTable(csv_path, std::bind_front(read_csv_blocks, csv_path), most_rows_of(csv_path),
               /*may_borrow=*/false, chamber, options, chamber_is_named) {}

HitTable::HitTable(const ArrayTable& table, const Chamber& chamber, const ReadOptions& options,
                   bool chamber_is_named)
    : HitTable(table.name, std::bind_front(read_arrays, std::cref(table)), most_rows_of(table),
               table.outlives_reader, chamber, options, chamber_is_named) {}

HitTable::HitTable(const std::string& name, const Source& source, std::size_t most_rows, bool may_borrow,
                   const Chamber& chamber, const ReadOptions& options, bool chamber_is_named)
    : header_{.chamber = chamber.id()}, may_borrow_(may_borrow) {
  HitLayout layout(options.table, chamber);
  WireCensus census(chamber);
  with_advice([&] {
    source(layout.columns(), [&](TableBlock& rows) {
      if (max_event_hits_ == 0) start(rows, most_rows);
      add(rows, layout, census);
    });
  });
  renumber_wide_tracks(options.background_tracks.value_or(BackgroundTracks()).values);
  views_.wires = rows_.wires;
  for_each_hit_column(
      [](auto /*bit*/, const auto& values, auto& view) {
        if (view.empty()) view = values;
      },
      rows_, views_);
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
  if (rows.is_empty_list()) {
    // An entry without hits is an event only if it has an event number.
    if (!rows[0].is_empty(HitLayout::event)) take_event(rows, 0, 1);
    return;
  }

  const std::size_t first = rows_.wires.size();
  rows_.wires.resize(first + rows.size());
  const std::span wires = std::span(rows_.wires).subspan(first);
  layout.read_wires(rows, wires.data());
  std::size_t next = HitLayout::first_hit_column;
  for_each_hit_column(
      [&](auto bit, auto& values, auto& lent) {
        const std::size_t column = next++;
        if (!rows.has(column)) return;
        if (may_borrow_ && values.empty() && !layout.scale(column) && borrow_column(rows, column, lent))
          return;
        values.append_range(lent);
        lent = {};
        if (bit == content::track && !layout.scale(column)) return add_tracks(rows, column);
        // Background hits have no momentum, angle or type, so pandas leaves those cells empty.
        const bool empty_is_0 = (bit & content::truth & ~content::track) != 0;
        append_column(rows, column, values, layout.scale(column), empty_is_0);
      },
      rows_, views_);

  std::size_t number_end = 0;
  std::size_t run_end = 0;
  for (std::size_t begin = 0, end = 0; begin < wires.size(); begin = end) {
    if (begin == number_end) number_end = rows.end_of_same(HitLayout::event, begin, wires.size());
    if (begin == run_end)
      run_end =
          rows.has(HitLayout::run) ? rows.end_of_same(HitLayout::run, begin, wires.size()) : wires.size();
    end = std::min(number_end, run_end);
    Event& event = take_event(rows, begin, end);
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

void HitTable::add_tracks(TableBlock& rows, std::size_t column) {
  const std::size_t first = rows_.track.size();
  rows_.track.resize(first + rows.size());
  bool any_wide = false;
  rows.read_column(column, INT32_MIN, INT32_MAX, &rows_.track[first], [&](const TableRow&) {
    any_wide = true;  // The number is too wide, or just not written as a plain integer.
    return 0;
  });
  for (std::size_t row = 0; any_wide && row < rows.size(); ++row) {
    const bool negative = rows[row].real(column) < 0;
    const std::uint64_t bits =
        negative ? rows[row].integer(column, INT64_MIN, 0) : rows[row].unsigned_integer(column);
    if (bits == UINT32_MAX || bits == UINT64_MAX)  // That is how an unsigned column holds -1.
      rows_.track[first + row] = -1;
    else if (negative ? std::in_range<std::int32_t>(static_cast<std::int64_t>(bits)) : bits <= INT32_MAX)
      rows_.track[first + row] = static_cast<std::int32_t>(bits);
    else
      wide_tracks_.push_back({first + row, bits, negative});
  }
}

/// Renumbers each track that does not fit 32 bits. It gets the number of the same sign that is nearest to 0,
/// and is neither `reserved` nor used in its event.
void HitTable::renumber_wide_tracks(std::span<const std::int32_t> reserved) {
  if (wide_tracks_.empty()) return;
  for (const Event& event : events_) {
    std::set<std::int32_t> taken(std::from_range, reserved);
    for (const auto [begin, end] : event.rows) taken.insert(&rows_.track[begin], &rows_.track[end - 1] + 1);
    std::map<std::pair<bool, std::uint64_t>, std::int32_t> numbers;
    std::int32_t last[2]{};  // The last positive number that was given, and the last negative one.
    for (const auto [begin, end] : event.rows)
      for (auto wide = std::ranges::lower_bound(wide_tracks_, begin, {}, &WideTrack::row);
           wide != wide_tracks_.end() && wide->row < end; ++wide) {
        std::int32_t& number = numbers[{wide->negative, wide->bits}];
        while (number == 0 || taken.contains(number))
          number = last[wide->negative] += wide->negative ? -1 : 1;
        rows_.track[wide->row] = number;
      }
  }
  wide_tracks_ = {};
}

HitTable::Event& HitTable::take_event(TableBlock& rows, std::size_t begin, std::size_t end) {
  const TableRow& row = rows[begin];
  const auto number = key_of<std::uint64_t>(row, HitLayout::event);
  Event& event = find_event({key_of<std::int64_t>(row, HitLayout::run), number}, row.line());
  if (rows.is_list() && event.entry != row.line())
    row.fail(HitLayout::event,
             fmt::format("is also that of entry {}; name a run column, or number the entries", event.entry));
  if (rows.has(HitLayout::decision))
    for (const std::size_t at : {begin, end - 1}) {
      const std::uint64_t decision = decision_of(rows[at]);
      if (std::exchange(event.decision, decision).value_or(decision) != decision)
        rows[at].fail(
            HitLayout::decision,
            "is not that of the event's earlier rows, so two copies of the event would be mixed; give "
            "`mdctrig convert` the two files, and write .hits");
    }
  for (; rows.has(HitLayout::flags) && begin < end; begin = rows.end_of_same(HitLayout::flags, begin, end))
    event.flags |= key_of<std::uint32_t>(rows[begin], HitLayout::flags);
  return event;
}

HitTable::Event& HitTable::find_event(Name name, std::size_t entry) {
  if (!events_.empty() && events_.back().name == name) return events_.back();
  // Most tables have their events in rising order, and never need the index.
  if (!index_.empty() || (!events_.empty() && name < events_.back().name)) {
    for (std::size_t i = index_.size(); i < events_.size(); ++i) index_.emplace(events_[i].name, i);
    if (const auto found = index_.find(name); found != index_.end()) return events_[found->second];
  }
  return events_.emplace_back(Event{.name = name, .entry = entry});
}

/// Throws if most events have wires that the chamber lacks. A table does not name its chamber, so this
/// suggests the wrong geometry. A few such events are left for the trigger to flag.
void HitTable::refuse_foreign_wires(const Chamber& chamber) const {
  const auto foreign = std::ranges::count_if(events_, &Event::has_foreign_wire);
  if (2 * foreign > std::ssize(events_))
    throw Error(
        "{}, which the chamber {} lacks; {} of {} events have such wires, so check the --geometry or "
        "--library, and --count-from-1",
        first_foreign_wire_, chamber.describe(), foreign, events_.size());
}

bool HitTable::read(Bytes& out, std::uint64_t decision) {
  if (!builder_) builder_.emplace(header_);
  const std::size_t before = out.size();
  for (; next_event_ < events_.size() && out.size() == before; ++next_event_) {
    const Event& event = events_[next_event_];
    builder_->set_decision(event.decision.value_or(decision), out);
    if (out.size() != before) break;
    builder_->add(event.name.first, event.name.second, event.flags, views_,
                  {event.rows.data(), event.rows.size()}, out);
  }
  if (out.size() == before) builder_->flush(out);
  return out.size() != before;
}

std::vector<std::string> hit_table_columns(std::span<const std::string> names, const TableOptions& options,
                                           const std::string& table) {
  const HitLayout layout(options, stcf_chamber());
  std::vector<std::string> needed;
  for (const auto found : with_advice([&] { return find_arrays(names, layout.columns(), table); }))
    if (found && !std::ranges::contains(needed, names[*found])) needed.push_back(names[*found]);
  return needed;
}

}  // namespace mdctrig
