// The rules that every table obeys, be it a CSV file or arrays in memory: which column a name means, and
// which number a cell holds. docs/formats.md gives them for users.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mdctrig/io/error.hpp"
#include "mdctrig/table_reading/array_values.hpp"

namespace mdctrig {

/// A column that a reader asks for.
struct TableColumn {
  std::string_view name;  ///< An empty name matches no column.
  bool required = true;
  /// If this is the last column of a CSV, rows may omit it. Set this only if a short row cannot be misread.
  bool may_be_left_off = false;
  /// In a table whose entries hold lists, this column may have one value for all the rows of an entry.
  bool per_entry = false;
  /// For an optional column, the index of an earlier column in whose collection to look first. For example,
  /// beside `mdc.wire` the name `tdc` finds `mdc.tdc`.
  std::optional<std::size_t> beside = std::nullopt;
  /// For an optional column: refuse a table that lacks it but has a similar name, which is probably a slip.
  bool refuses_near_name = false;
  std::string_view if_fractional = {};  ///< Advice to add to the error for a value that is not whole.
};

/// A table lacks a required column.
class MissingColumn : public Error {
 public:
  using Error::Error;
};

/// A column's name in the form in which names are compared: "Radius mm" is "radius_mm".
std::string normal_name(std::string_view name);
/// A comma-separated list of the required columns that are not among `names`.
std::string missing_columns(std::span<const std::string> names, std::span<const TableColumn> columns);
/// The index of each column among `names`. Throws, naming `table`, if a column matches two names.
std::vector<std::optional<std::size_t>> find_columns(std::span<const std::string> names,
                                                     std::span<const TableColumn> columns,
                                                     std::string_view table);

/// One data row. Columns are numbered in the order of the request, not of the table. Reading a value of the
/// wrong kind throws an Error that names the table, row and column.
class TableRow {
 public:
  /// Whether the table has this column.
  bool has(std::size_t column) const { return places_[column].has_value(); }
  /// Whether the value is missing, or the table lacks the column.
  bool is_empty(std::size_t column) const {
    return plain(column) == unusual_cell && cell(column).is_missing();
  }
  /// The cell's text. It is empty for a floating-point value from an array.
  std::string_view text(std::size_t column) const { return cell(column).text; }

  std::int64_t integer(std::size_t column, std::int64_t low, std::int64_t high) const {
    const std::int64_t value = plain(column);
    return value != unusual_cell && value >= low && value <= high ? value
                                                                  : unusual_integer(column, low, high);
  }
  std::uint64_t unsigned_integer(std::size_t column) const {
    const std::int64_t value = plain(column);
    return value >= 0 ? value : whole_number<std::uint64_t>(column);
  }
  /// The cell as a finite number.
  double real(std::size_t column, bool empty_is_0 = false) const {
    const std::int64_t value = plain(column);
    return value != unusual_cell ? static_cast<double>(value) : unusual_real(column, empty_is_0);
  }
  std::uint64_t hexadecimal(std::size_t column) const;
  /// The 64 bits of an identifier, whether it was stored signed, unsigned or with 0x.
  std::uint64_t bits(std::size_t column) const;

  /// The row's line in a file, or its entry in arrays.
  std::size_t line() const { return line_ + (in_list_ ? 0 : row_); }

  /// "hits.csv, line 7".
  std::string place() const;
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void fail(std::size_t column, std::string_view problem) const;

 protected:
  struct Cell {
    std::string_view text = {};
    /// A floating-point value from an array. If it is whole, it is too large for its type to hold exactly.
    std::optional<double> real = {};

    /// Whether the cell is empty, or holds what pandas, NumPy or R write for a missing value.
    bool is_missing() const {
      return !real && (text.empty() || text == "nan" || text == "NaN" || text == "NA");
    }
  };

  TableRow(std::string table, std::string_view row_noun, std::span<const TableColumn> columns)
      : table_(std::move(table)), row_noun_(row_noun), columns_(columns) {}
  ~TableRow() = default;
  /// The slow path: the cell at `place` in row `row_`, when its value is not a plain integer.
  virtual Cell cell_at(std::size_t place) const = 0;
  /// The fast path of a source that does not set `integers_`: the integer at `place` in row `row_`, or
  /// `unusual_cell`.
  virtual std::int64_t integer_at(std::size_t /*place*/) const { return unusual_cell; }

  std::string table_;
  std::string_view row_noun_;
  std::span<const TableColumn> columns_;
  std::vector<std::optional<std::size_t>> places_;  ///< For each column, its position in a row.
  /// The block's cells, already parsed as integers by the source, and indexed by `row * stride_ + place`.
  const std::int64_t* integers_ = nullptr;
  std::size_t stride_ = 0;
  std::size_t row_ = 0;   ///< The current row's index in the block.
  std::size_t line_ = 0;  ///< The line or entry of the block's first row.
  char usual_decimal_mark_ = '.';
  bool in_list_ = false;

 private:
  std::int64_t plain(std::size_t column) const {
    if (!has(column)) return unusual_cell;
    return integers_ != nullptr ? integers_[row_ * stride_ + *places_[column]] : integer_at(*places_[column]);
  }
  Cell cell(std::size_t column) const { return has(column) ? cell_at(*places_[column]) : Cell{}; }
  std::int64_t unusual_integer(std::size_t column, std::int64_t low, std::int64_t high) const;
  double unusual_real(std::size_t column, bool empty_is_0) const;
  template <class T>
  T whole_number(std::size_t column) const;

  mutable char decimal_mark_ = 0;  ///< The decimal mark that the table has used so far, or 0.
};

/// A block of consecutive rows. Reading a block column by column is much faster than reading row by row.
class TableBlock : protected TableRow {
 public:
  std::size_t size() const { return size_; }
  /// Returns a row, which is valid until the next call.
  const TableRow& operator[](std::size_t row) {
    row_ = row;
    return *this;
  }
  using TableRow::has;
  /// Whether the rows are the items of one entry's lists.
  bool is_list() const { return in_list_; }
  /// Whether the entry's lists are empty. The block then has one row, with values in `per_entry` columns
  /// only.
  bool is_empty_list() const { return empty_list_; }

  /// The block's values of a column as one array, if the source holds them so. The table must have the
  /// column.
  virtual std::optional<ArrayValues> array(std::size_t /*column*/) const { return std::nullopt; }

  /// Returns a row `r` in (`begin`, `end`] such that `column` is constant from `begin` up to `r`. The run of
  /// equal values may go on past `r`. The table must have the column.
  virtual std::size_t end_of_same(std::size_t column, std::size_t begin, std::size_t end) const = 0;

  /// Fills `out` from a column that the table has. Plain integers from `low` to `high` are copied directly,
  /// and every other cell is passed to `read(row)`. If T is floating-point, `read` must return the cell's
  /// value unchanged, because finite reals may be copied directly too.
  template <class T, class Read>
  void read_column(std::size_t column, std::int64_t low, std::int64_t high, T* out, Read read) {
    low = std::max(low, unusual_cell + 1);
    const auto convert = [&](auto values) { return convert_usual(values, low, high, out); };
    if (const auto values = array(column); values && std::visit(convert, *values)) return;
    if (integers_ == nullptr) {
      for (std::size_t row = 0; row < size_; ++row) out[row] = read((*this)[row]);
      return;
    }
    const std::int64_t* value = integers_ + *places_[column];
    // This loop has no branch, since a column of reals mixes plain zeros and other values unpredictably.
    other_rows_.resize(size_);
    std::size_t* other = other_rows_.data();
    for (std::size_t row = 0, rows = size_, stride = stride_; row < rows; ++row, value += stride) {
      const std::int64_t integer = *value;
      out[row] = static_cast<T>(integer);
      *other = row;
      other += static_cast<int>(integer < low) | static_cast<int>(integer > high);
    }
    for (const std::size_t row : std::span(other_rows_.data(), other)) out[row] = read((*this)[row]);
  }

 protected:
  using TableRow::TableRow;
  ~TableBlock() = default;

  std::size_t size_ = 1;
  bool empty_list_ = false;

 private:
  std::vector<std::size_t> other_rows_;
};

using RowVisitor = std::function<void(const TableRow&)>;
using BlockVisitor = std::function<void(TableBlock&)>;

}  // namespace mdctrig
