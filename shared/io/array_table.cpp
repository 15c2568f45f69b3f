#include "mdctrig/io/array_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig {
namespace {

/// Goes through one column, entry by entry.
struct Cursor {
  const ArrayColumn* array;
  std::size_t column;
  std::size_t first = 0;   ///< Of the entry's values.
  std::size_t length = 0;  ///< Their number, padding included.
  std::size_t step = 1;    ///< From one row to the next; 0 where a value serves them all.
  mutable std::string digits = {};

  bool has_lists() const { return array->counts || array->padded_length != 0; }
  std::size_t size() const {
    return std::visit([](auto values) { return values.size(); }, array->values);
  }
  std::size_t entries() const {
    return array->counts ? array->counts->size() : size() / std::max<std::size_t>(array->padded_length, 1);
  }
  /// Whether the entries take up the values exactly.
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
  /// Goes on to a list, or to `flat_entries` single values.
  void enter(std::size_t entry, std::size_t flat_entries) {
    first += length;
    length = array->counts ? (*array->counts)[entry] : has_lists() ? array->padded_length : flat_entries;
  }
};

/// A value as an integer, if it is one for certain.
template <class T>
std::int64_t as_integer(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr auto exact_below = static_cast<T>(std::int64_t{1} << std::numeric_limits<T>::digits);
    const std::int64_t whole = std::abs(value) < exact_below ? static_cast<std::int64_t>(value) : 0;
    return static_cast<T>(whole) == value ? whole : TableRow::unusual;
  } else if constexpr (std::is_integral_v<T>) {
    return std::in_range<std::int64_t>(value) ? static_cast<std::int64_t>(value) : TableRow::unusual;
  } else {
    return TableRow::unusual;
  }
}

class ArrayReader final : TableBlock {
 public:
  /// The last of `columns` is the count.
  ArrayReader(const ArrayTable& table, std::span<const TableColumn> columns)
      : TableBlock(table.name, "entry", columns), count_(columns.size() - 1) {
    std::vector<std::string> names(table.columns.size());
    std::ranges::transform(table.columns, names.begin(), &ArrayColumn::name);
    for (const auto found : find_arrays(names, columns, table.name)) {
      places_.push_back(found ? std::optional(cursors_.size()) : std::nullopt);
      if (found) cursors_.push_back({&table.columns[*found], places_.size() - 1});
    }
    stride_ = cursors_.size();
    for (const Cursor& cursor : cursors_) {
      if (leader_ == nullptr && !columns[cursor.column].per_entry && cursor.has_lists()) leader_ = &cursor;
    }
    in_list_ = leader_ != nullptr;
    for (const Cursor& cursor : cursors_) check_shape(cursor);
  }

  void read(const BlockVisitor& visit) {
    const bool by_entry = has(count_) || std::ranges::any_of(cursors_, &Cursor::has_lists);
    for (const std::size_t entries = cursors_.front().entries(); line_ < entries;) {
      const std::size_t taken = by_entry ? 1 : std::min<std::size_t>(entries - line_, 256);
      for (Cursor& cursor : cursors_) cursor.enter(line_, taken);
      const std::size_t rows = has(count_) ? read_count() : in_list_ ? leader_->length : taken;
      empty_list_ = rows == 0;
      resize(std::max<std::size_t>(rows, 1));
      for (Cursor& cursor : cursors_) load(cursor, rows);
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

  void resize(std::size_t rows) {
    size_ = rows;
    values_.resize(rows * stride_);
    integers_ = values_.data();
  }

  std::size_t read_count() {
    empty_list_ = false;
    resize(1);
    load(cursors_.back(), 1);
    return integer(count_, in_list_ ? 0 : 1, in_list_ ? leader_->length : 1);
  }

  void load(Cursor& cursor, std::size_t rows) {
    cursor.step = columns_[cursor.column].per_entry && cursor.length == 1 ? 0 : 1;
    const bool is_padded = cursor.array->padded_length != 0 && has(count_);
    if (cursor.length != rows && cursor.step != 0 && (!is_padded || cursor.length < rows))
      fail(fmt::format("{} has {} values, where {} are needed", cursor.array->name, cursor.length, rows));
    std::int64_t* to = &values_[*places_[cursor.column]];
    // Copies, since for all the compiler knows each store changes a member.
    const std::size_t size = size_;
    const std::size_t stride = stride_;
    const std::size_t step = cursor.step;
    if (cursor.length != 0) {
      std::visit(
          [&](auto values) {
            const auto* const from = &values[cursor.first];
#pragma GCC unroll 4
            for (std::size_t row = 0; row < size; ++row) to[row * stride] = as_integer(from[row * step]);
          },
          cursor.array->values);
    }
    if (!empty_list_ && cursor.array->missing.empty()) return;
    for (std::size_t row = 0; row < size; ++row)
      if (is_missing(cursor, cursor.first + row * step)) to[row * stride] = unusual;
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
  Buffer<std::int64_t> values_;
  std::vector<Cursor> cursors_;
  const Cursor* leader_ = nullptr;  ///< The first with a list of rows.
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
