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
  std::string_view name;  ///< If empty, no table has it.
  bool required = true;
  /// A CSV row may stop short of it, if it is the last. Only for a table whose rows cannot then be misread.
  bool may_be_left_off = false;
  /// Where entries hold lists, one value may serve all the rows of an entry.
  bool per_entry = false;
  /// An earlier column whose collection this optional one belongs to: beside `mdc.wire`, `tdc` is `mdc.tdc`.
  std::optional<std::size_t> beside = std::nullopt;
  /// An optional column that a table is refused for lacking, if it has one of nearly this name.
  bool refuses_near_name = false;
  std::string_view if_fractional = {};  ///< Ends the message for a value that should be whole.
};

/// A table lacks a required column.
class MissingColumn : public Error {
 public:
  using Error::Error;
};

/// A column's name in the form in which names are compared: "Radius mm" is "radius_mm".
std::string normal_name(std::string_view name);
/// The required columns that no name fits, with commas between them.
std::string missing_columns(std::span<const std::string> names, std::span<const TableColumn> columns);
/// Where each column is among `names`. Throws, naming `table`, if a name could mean two.
std::vector<std::optional<std::size_t>> find_columns(std::span<const std::string> names,
                                                     std::span<const TableColumn> columns,
                                                     std::string_view table);

/// One data row. Columns are numbered as they were asked for, wherever the table has them. A value that is
/// not what was asked for is an Error that names the table, row and column.
class TableRow {
 public:
  /// Whether the table has this column.
  bool has(std::size_t column) const { return places_[column].has_value(); }
  /// Whether the value is missing, or the whole column.
  bool is_empty(std::size_t column) const {
    return plain(column) == unusual_cell && cell(column).is_missing();
  }
  /// Of a cell that came as text.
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
  /// Finite.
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
    std::optional<double> real = {};  ///< If it is whole, it is past what its type holds exactly.

    /// As pandas, NumPy and R write that.
    bool is_missing() const {
      return !real && (text.empty() || text == "nan" || text == "NaN" || text == "NA");
    }
  };

  TableRow(std::string table, std::string_view row_noun, std::span<const TableColumn> columns)
      : table_(std::move(table)), row_noun_(row_noun), columns_(columns) {}
  ~TableRow() = default;
  /// The closer look, in row `row_`.
  virtual Cell cell_at(std::size_t place) const = 0;
  /// For a source without `integers_`: what those would have in row `row_`.
  virtual std::int64_t integer_at(std::size_t /*place*/) const { return unusual_cell; }

  std::string table_;
  std::string_view row_noun_;
  std::span<const TableColumn> columns_;
  std::vector<std::optional<std::size_t>> places_;  ///< By column: where in a row its cell is.
  /// What the source could read on its own of a block of rows: by place, and a row every `stride_`.
  const std::int64_t* integers_ = nullptr;
  std::size_t stride_ = 0;
  std::size_t row_ = 0;   ///< In the block.
  std::size_t line_ = 0;  ///< Of the block's first row.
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

  mutable char decimal_mark_ = 0;  ///< The one that the table has been seen to use.
};

/// Some rows that follow each other. A large table is read much faster by the columns of these than row by
/// row.
class TableBlock : protected TableRow {
 public:
  std::size_t size() const { return size_; }
  /// Valid until the next call.
  const TableRow& operator[](std::size_t row) {
    row_ = row;
    return *this;
  }
  using TableRow::has;
  /// Whether the rows are the items of one entry's lists.
  bool is_list() const { return in_list_; }
  /// Whether those lists are empty. The one row then has values in `per_entry` columns only.
  bool is_empty_list() const { return empty_list_; }

  /// A column that the table has, if it is an array with a value for each row.
  virtual std::optional<ArrayValues> array(std::size_t /*column*/) const { return std::nullopt; }

  /// A row after `begin`, and at most `end`, before which a column that the table has is sure to stay as it
  /// is at `begin`.
  virtual std::size_t end_of_same(std::size_t column, std::size_t begin, std::size_t end) const = 0;

  /// Fills `out` from a column that the table has: with each plain integer from `low` to `high`, and
  /// otherwise with what `read` gives for the row. For a T that is real, that must be the cell's value.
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
    // Without a branch, since a column of reals has plain zeros and others in no order.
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
