// The rules that every table obeys, be it a CSV file or arrays in memory: which column a name means, and
// which number a cell holds. docs/formats.md gives them for users.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mdctrig/io/error.hpp"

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
  bool has(std::size_t column) const { return slots_[column] != absent; }
  /// Whether the value is missing, or the whole column.
  bool is_empty(std::size_t column) const { return cell(column).is_empty(); }
  /// Of a cell that came as text.
  std::string_view text(std::size_t column) const { return cell(column).text; }

  std::int64_t integer(std::size_t column, std::int64_t low, std::int64_t high) const {
    const Cell& found = cell(column);
    if (found.kind == Cell::Kind::integer && found.integer >= low && found.integer <= high) [[likely]]
      return found.integer;
    return unusual_integer(column, low, high);
  }
  std::uint64_t unsigned_integer(std::size_t column) const {
    const Cell& found = cell(column);
    return found.kind == Cell::Kind::integer && found.integer >= 0 ? found.integer
                                                                   : whole_number<std::uint64_t>(column);
  }
  /// Finite.
  double real(std::size_t column) const {
    const Cell& found = cell(column);
    return found.kind == Cell::Kind::integer ? static_cast<double>(found.integer) : unusual_real(column);
  }
  std::uint64_t hexadecimal(std::size_t column) const;
  /// The 64 bits of an identifier, whether it was stored signed, unsigned or with 0x.
  std::uint64_t bits(std::size_t column) const;

  /// The row's line in a file, or its entry in arrays.
  std::size_t line() const { return line_; }
  /// Whether each entry holds lists, whose items are the rows.
  bool is_in_list() const { return in_list_; }
  /// Stands for an entry whose lists are empty, and has values in `per_entry` columns only.
  bool is_empty_list() const { return empty_list_; }

  /// "hits.csv, line 7".
  std::string place() const;
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void fail(std::size_t column, std::string_view problem) const;

 protected:
  /// A source that meets a plain integer says so, which spares most cells every further look.
  struct Cell {
    enum class Kind : std::uint8_t { text, integer, real };
    std::string_view text;
    union {
      std::int64_t integer = 0;
      double real;  ///< If it is whole, it is past what its type holds exactly.
    };
    Kind kind = Kind::text;

    bool is_empty() const { return kind == Kind::text && text.empty(); }
  };
  /// The slot of every column that the table lacks. It stays empty.
  static constexpr std::uint32_t absent = 0;

  TableRow(std::string table, std::string_view row_noun, std::span<const TableColumn> columns)
      : table_(std::move(table)), row_noun_(row_noun), columns_(columns) {}
  const Cell& cell(std::size_t column) const { return cells_[slots_[column]]; }

  std::string table_;
  std::string_view row_noun_;
  std::span<const TableColumn> columns_;
  std::vector<std::uint32_t> slots_;  ///< By column: its place in `cells_`.
  std::vector<Cell> cells_{1};
  std::size_t line_ = 0;
  char usual_decimal_mark_ = '.';
  bool in_list_ = false;
  bool empty_list_ = false;

 private:
  std::int64_t unusual_integer(std::size_t column, std::int64_t low, std::int64_t high) const;
  double unusual_real(std::size_t column) const;
  template <class T>
  T whole_number(std::size_t column) const;

  mutable char decimal_mark_ = 0;  ///< The one that the table has been seen to use.
};

using RowVisitor = std::function<void(const TableRow&)>;

}  // namespace mdctrig
