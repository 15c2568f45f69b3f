#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace mdctrig {

struct CsvColumn {
  std::string_view name;
  bool required = true;
};

/// One data row. Columns are numbered as they were given to `read_csv`, wherever the file has them.
/// A value that is not what was asked for is an Error that names the file, line and column.
class CsvRow {
 public:
  /// Whether the file has this column.
  bool has(std::size_t column) const { return position_[column] != absent; }
  /// Empty if the cell is, or the file lacks the column.
  std::string_view text(std::size_t column) const { return cell(position_[column]); }
  std::int64_t integer(std::size_t column, std::int64_t low, std::int64_t high) const;
  std::uint64_t unsigned_integer(std::size_t column) const;
  std::uint64_t hexadecimal(std::size_t column) const;
  double real(std::size_t column) const;

  std::size_t line() const { return line_; }
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void fail(std::size_t column, std::string_view problem) const;

 private:
  friend class CsvParser;
  static constexpr std::size_t absent = std::numeric_limits<std::size_t>::max();

  std::string_view cell(std::size_t position) const {
    if (position >= cell_ends_.size()) return {};
    const std::size_t begin = position == 0 ? 0 : cell_ends_[position - 1];
    return {cells_.data() + begin, cell_ends_[position] - begin};
  }
  template <class T>
  T whole_number(std::size_t column) const;
  template <class T>
  T whole_real(std::size_t column) const;

  std::string path_;
  std::vector<CsvColumn> columns_;
  std::vector<std::size_t> position_;
  std::vector<char> cells_;
  std::vector<std::size_t> cell_ends_;
  std::size_t line_ = 1;
  char separator_ = ',';
  mutable char decimal_mark_ = 0;
};

/// Calls `visit` for each data row of a table as people and spreadsheets save it: see docs/formats.md.
void read_csv(const std::string& path, const std::vector<CsvColumn>& columns,
              const std::function<void(const CsvRow&)>& visit);

}  // namespace mdctrig
