#include "mdctrig/io/array_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "mdctrig/io/text.hpp"

namespace mdctrig {
namespace {

/// Goes through one column, entry by entry.
struct Cursor {
  const ArrayColumn* array;
  std::size_t column;
  std::size_t first = 0;   ///< Of the entry's values.
  std::size_t length = 0;  ///< Their number, padding included.
  std::string digits = {};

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
  void enter(std::size_t entry) {
    first += length;
    length = array->counts ? (*array->counts)[entry] : std::max<std::size_t>(array->padded_length, 1);
  }
};

class ArrayReader : TableRow {
 public:
  /// The last of `columns` is the count.
  ArrayReader(const ArrayTable& table, std::span<const TableColumn> columns)
      : TableRow(table.name, "entry", columns), count_(columns.size() - 1) {
    std::vector<std::string> names(table.columns.size());
    std::ranges::transform(table.columns, names.begin(), &ArrayColumn::name);
    for (const auto found : find_arrays(names, columns, table.name)) {
      const std::size_t column = slots_.size();
      slots_.push_back(found ? column + 1 : absent);
      if (found) cursors_.push_back({&table.columns[*found], column});
    }
    cells_.resize(columns.size() + 1);
    for (const Cursor& cursor : cursors_) {
      if (leader_ == nullptr && !columns[cursor.column].per_entry && cursor.has_lists()) leader_ = &cursor;
    }
    in_list_ = leader_ != nullptr;
    for (const Cursor& cursor : cursors_) check_shape(cursor);
  }

  void read(const RowVisitor& visit) {
    for (const std::size_t entries = cursors_.front().entries(); line_ < entries; ++line_) {
      for (Cursor& cursor : cursors_) cursor.enter(line_);
      const std::size_t rows = in_list_ || has(count_) ? count_rows() : 1;
      for (const Cursor& cursor : cursors_) check_length(cursor, rows);
      empty_list_ = rows == 0;
      for (std::size_t row = 0; row < std::max<std::size_t>(rows, 1); ++row) {
        for (Cursor& cursor : cursors_) load(cursor, is_shared(cursor) ? 0 : row, rows);
        visit(*this);
      }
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

  std::size_t count_rows() {
    if (!has(count_)) return leader_->length;
    load(cursors_.back(), 0, 1);
    return integer(count_, in_list_ ? 0 : 1, in_list_ ? std::numeric_limits<std::int64_t>::max() : 1);
  }

  bool is_shared(const Cursor& cursor) const {
    return columns_[cursor.column].per_entry && cursor.length == 1;
  }

  void check_length(const Cursor& cursor, std::size_t rows) const {
    const bool padded = cursor.array->padded_length != 0 && has(count_);
    if (cursor.length != rows && !is_shared(cursor) && !(padded && cursor.length > rows))
      fail(fmt::format("{} has {} values, where {} are needed", cursor.array->name, cursor.length, rows));
  }

  void load(Cursor& cursor, std::size_t row, std::size_t rows) {
    Cell& cell = cells_[slots_[cursor.column]];
    cell = {};
    const std::size_t at = cursor.first + row;
    if (cursor.length == 0 || (rows == 0 && !is_shared(cursor))) return;
    if (!cursor.array->missing.empty() && cursor.array->missing[at]) return;
    std::visit([&](auto values) { store(values[at], cell, cursor.digits); }, cursor.array->values);
  }

  template <class T>
  static void store(const T& value, Cell& cell, std::string& digits) {
    if constexpr (std::is_same_v<T, std::string>) {
      cell.text = trimmed(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      constexpr auto exact_below = static_cast<T>(std::int64_t{1} << std::numeric_limits<T>::digits);
      if (std::abs(value) < exact_below && value == std::floor(value))
        return store(static_cast<std::int64_t>(value), cell, digits);
      if (std::isnan(value)) return;
      cell.real = value;
      cell.kind = Cell::Kind::real;
    } else if (std::in_range<std::int64_t>(value)) {
      cell.integer = value;  // NOLINT(bugprone-signed-char-misuse): it is a number.
      cell.kind = Cell::Kind::integer;
    } else {
      cell.text = digits = std::to_string(value);
    }
  }

  std::size_t count_;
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

void read_arrays(const ArrayTable& table, const std::vector<TableColumn>& columns, const RowVisitor& visit) {
  std::vector<TableColumn> with_count = columns;
  with_count.push_back({.name = table.count, .required = !table.count.empty(), .per_entry = true});
  ArrayReader(table, with_count).read(visit);
}

}  // namespace mdctrig
