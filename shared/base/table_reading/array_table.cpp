#include "mdctrig/table_reading/array_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "mdctrig/io/text.hpp"

namespace mdctrig {
namespace {

/// Large enough for the processor to prefetch each column, and small enough for a block to stay in its cache.
constexpr std::size_t block_rows = 1 << 16;

/// Goes through one column, entry by entry.
struct Cursor {
  const ArrayColumn* array;
  std::size_t column;
  std::size_t first = 0;   ///< The index of the entry's first value.
  std::size_t length = 0;  ///< The number of the entry's values, padding included.
  std::size_t step = 1;    ///< Values per row: 1, or 0 where one value applies to all rows of the entry.
  mutable std::string digits = {};

  bool has_lists() const { return array->counts || array->padded_length != 0; }
  std::size_t size() const {
    return std::visit([](auto values) { return values.size(); }, array->values);
  }
  std::size_t entries() const {
    return array->counts ? array->counts->size() : size() / std::max<std::size_t>(array->padded_length, 1);
  }
  /// Whether the lengths of the entries add up to exactly the number of values.
  bool is_whole() const {
    if (!array->missing.empty() && array->missing.size() != size()) return false;
    if (!array->counts) return array->padded_length == 0 || size() % array->padded_length == 0;
    std::size_t left = size();
    for (const std::size_t count : *array->counts) {
      if (count > left) return false;
      left -= count;
    }
    return left == 0;
  }
  /// Advances to the list of `entry` or, in a column without lists, to the next `flat_entries` values.
  void enter(std::size_t entry, std::size_t flat_entries) {
    first += length;
    length = array->counts ? (*array->counts)[entry] : has_lists() ? array->padded_length : flat_entries;
  }
};

/// The length of the run of equal values at the start of `values`.
template <class T>
std::size_t count_same(std::span<const T> values) {
  std::size_t count = 1;
  if constexpr (std::is_integral_v<T>) {
    constexpr std::size_t line = 64 / sizeof(T), step = 4 * line;
    for (; count + step <= values.size() && values[count] == values[0]; count += step) {
      T differing = 0;
#pragma GCC unroll 4
      for (std::size_t first = count; first < count + step; first += line) {
        // The reader alternates between columns, which restarts the hardware prefetcher each time.
        __builtin_prefetch(&values[first] + 64 * line);
#pragma GCC unroll 64
        for (std::size_t i = 0; i < line; ++i) differing |= values[first + i] ^ values[0];
      }
      if (differing != 0) break;
    }
  }
  while (count < values.size() && values[count] == values[0]) ++count;
  return count;
}

class ArrayReader final : TableBlock {
 public:
  /// The last of `columns` is the one that ArrayTable::count names.
  ArrayReader(const ArrayTable& table, std::span<const TableColumn> columns)
      : TableBlock(table.name, "entry", columns), count_(columns.size() - 1) {
    std::vector<std::string> names(table.columns.size());
    std::ranges::transform(table.columns, names.begin(), &ArrayColumn::name);
    for (const auto found : find_arrays(names, columns, table.name)) {
      places_.push_back(found ? std::optional(cursors_.size()) : std::nullopt);
      if (found) cursors_.push_back({&table.columns[*found], places_.size() - 1});
    }
    for (const Cursor& cursor : cursors_) {
      if (leader_ == nullptr && !columns[cursor.column].per_entry && cursor.has_lists()) leader_ = &cursor;
    }
    in_list_ = leader_ != nullptr;
    for (const Cursor& cursor : cursors_) check_shape(cursor);
  }

  void read(const BlockVisitor& visit) {
    const bool by_entry = has(count_) || std::ranges::any_of(cursors_, &Cursor::has_lists);
    for (const std::size_t entries = cursors_.front().entries(); line_ < entries;) {
      const std::size_t taken = by_entry ? 1 : std::min<std::size_t>(entries - line_, block_rows);
      for (Cursor& cursor : cursors_) cursor.enter(line_, taken);
      const std::size_t rows = has(count_) ? read_count() : in_list_ ? leader_->length : taken;
      start_block(rows);
      visit(*this);
      row_ = 0;
      line_ += taken;
    }
  }

 private:
  void check_shape(const Cursor& cursor) const {
    const std::string& name = cursor.array->name;
    if (!cursor.is_whole()) throw Error("{}: the lists of {} do not add up to its values", table_, name);
    if (const Cursor& first = cursors_.front(); cursor.entries() != first.entries())
      throw Error("{}: {} has {} entries, but {} has {}", table_, name, cursor.entries(), first.array->name,
                  first.entries());
    if (columns_[cursor.column].per_entry) return;
    if (in_list_ && !cursor.has_lists())
      throw Error("{}: {} has one value an entry, but {} has a list", table_, name, leader_->array->name);
    if (cursor.array->padded_length != 0 && !has(count_))
      throw Error(
          "{}: {} has {} values in every entry, some of which may be padding; name the column that counts "
          "them",
          table_, name, cursor.array->padded_length);
  }

  /// Starts a block of `rows` rows. An empty list still gets one row, for the entry's own values.
  void start_block(std::size_t rows) {
    empty_list_ = rows == 0;
    size_ = std::max<std::size_t>(rows, 1);
    for (Cursor& cursor : cursors_) fit(cursor, rows);
  }

  std::size_t read_count() {
    empty_list_ = false;
    size_ = 1;
    fit(cursors_.back(), 1);
    return integer(count_, in_list_ ? 0 : 1, in_list_ ? leader_->length : 1);
  }

  void fit(Cursor& cursor, std::size_t rows) const {
    cursor.step = columns_[cursor.column].per_entry && cursor.length == 1 ? 0 : 1;
    const bool is_padded = cursor.array->padded_length != 0 && has(count_);
    if (cursor.length != rows && cursor.step != 0 && (!is_padded || cursor.length < rows))
      fail(fmt::format("{} has {} values, where {} are needed", cursor.array->name, cursor.length, rows));
  }

  std::optional<ArrayValues> array(std::size_t column) const override {
    const Cursor& cursor = cursors_[*places_[column]];
    if (empty_list_ || cursor.step == 0 || !cursor.array->missing.empty()) return std::nullopt;
    return std::visit([&](auto values) -> ArrayValues { return values.subspan(cursor.first, size_); },
                      cursor.array->values);
  }

  std::size_t end_of_same(std::size_t column, std::size_t begin, std::size_t end) const override {
    if (cursors_[*places_[column]].step == 0) return end;
    const auto count = [&](auto values) { return count_same(values.subspan(begin, end - begin)); };
    const std::optional<ArrayValues> values = array(column);
    return begin + (values ? std::visit(count, *values) : 1);
  }

  std::int64_t integer_at(std::size_t place) const override {
    const Cursor& cursor = cursors_[place];
    const std::size_t at = cursor.first + row_ * cursor.step;
    if (is_missing(cursor, at)) return unusual_cell;
    return std::visit([&](auto values) { return as_integer(values[at]); }, cursor.array->values);
  }

  bool is_missing(const Cursor& cursor, std::size_t at) const {
    return (empty_list_ && cursor.step != 0) || (!cursor.array->missing.empty() && cursor.array->missing[at]);
  }

  Cell cell_at(std::size_t place) const override {
    const Cursor& cursor = cursors_[place];
    const std::size_t at = cursor.first + row_ * cursor.step;
    if (is_missing(cursor, at)) return {};
    return std::visit(
        [&]<class T>(std::span<const T> values) -> Cell {
          if constexpr (std::is_same_v<T, std::string>)
            return {trimmed(values[at])};
          else if constexpr (std::is_integral_v<T>)
            return {cursor.digits = std::to_string(values[at])};
          else
            return std::isnan(values[at]) ? Cell{} : Cell{.real = values[at]};
        },
        cursor.array->values);
  }

  std::size_t count_;
  std::vector<Cursor> cursors_;
  const Cursor* leader_ = nullptr;  ///< The first column whose lists give the rows.
};

}  // namespace

std::vector<std::optional<std::size_t>> find_arrays(std::span<const std::string> names,
                                                    std::span<const TableColumn> columns,
                                                    std::string_view table) {
  if (const std::string missing = missing_columns(names, columns); !missing.empty())
    throw MissingColumn("{} lacks these columns: {}; it has {}", table, missing,
                        names.empty() ? "none" : printable(fmt::format("{}", fmt::join(names, ", "))));
  return find_columns(names, columns, table);
}

void read_arrays(const ArrayTable& table, const std::vector<TableColumn>& columns,
                 const BlockVisitor& visit) {
  std::vector<TableColumn> with_count = columns;
  with_count.push_back({.name = table.count, .required = !table.count.empty(), .per_entry = true});
  ArrayReader(table, with_count).read(visit);
}

}  // namespace mdctrig
