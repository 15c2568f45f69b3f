// Finds a CSV's header and separator, and splits its rows.
#include "mdctrig/table_reading/csv.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "mdctrig/io/file.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/table_reading/cell_index.hpp"

namespace mdctrig {
namespace {

constexpr std::size_t max_row_bytes = 1 << 20;
constexpr std::size_t max_header_line = 100;

/// What a spreadsheet saves in place of a value: #N/A, #DIV/0!, #NAME? or ####, in any of its languages.
bool is_spreadsheet_error(std::string_view cell) {
  if (cell.find_first_of(" abcdefghijklmnopqrstuvwxyz") != std::string_view::npos) return false;
  return cell.ends_with('!') || cell.ends_with('?') || cell.ends_with("###") || cell.starts_with("#N/") ||
         cell == "#NV";
}

/// The text up to its last line ending. A \r at the very end does not count, since it may be half of a \r\n.
std::string_view whole_lines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.substr(0, text.find_last_of("\r\n") + 1);
}

bool is_comment(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" \""), line.size())).starts_with('#');
}

class CsvReader final : TableBlock {
 public:
  /// `source` supplies the bytes, and behaves like File::read.
  CsvReader(const std::string& name, std::span<const TableColumn> columns,
            std::function<std::size_t(std::span<std::byte>)> source)
      : TableBlock(name, "line", columns), source_(std::move(source)) {}

  CsvShape read(const BlockVisitor& visit) {
    refill();
    take_header();
    while (!lines_.empty() || refill()) {
      std::string_view block = lines_.substr(0, CellIndex::max_text_bytes);
      block = block.size() == lines_.size() ? block : whole_lines(block);
      if (take_regular_rows(block, visit)) continue;
      const std::size_t last =
          line_ + std::max(std::ranges::count(block, '\n'), std::ranges::count(block, '\r'));
      while (!lines_.empty() && line_ <= last) take_row(visit);
    }
    return {separator_, width_, places_};
  }

 private:
  /// Reads more input behind what is left of `lines_`. Returns false if there are no more lines.
  bool refill() {
    if (ended_) return false;
    const std::size_t left = buffer_.data() + filled_ - lines_.data();
    if (left == max_row_bytes)
      fail("the row is longer than the limit of 1 MiB, or a quotation mark is out of place");
    std::memmove(buffer_.data(), lines_.data(), left);
    filled_ = left + source_(std::as_writable_bytes(std::span(buffer_).first(max_row_bytes).subspan(left)));
    ended_ = filled_ < max_row_bytes;
    if (ended_) buffer_[filled_++] = '\n';
    std::string_view text(buffer_.data(), filled_);
    if (line_ == 0) text = as_utf8(text, table_);
    lines_ = whole_lines(text);
    return !lines_.empty() || (line_ != 0 && refill());
  }

  Cell cell_at(std::size_t place) const override {
    if (integers_ == nullptr) return {place < cells_.size() ? cells_[place] : ""};
    const std::uint64_t* const start = &index_.starts[row_ * stride_ + place];
    return {trimmed({lines_.data() + start[0], lines_.data() + start[1] - 1})};
  }

  std::size_t end_of_same(std::size_t column, std::size_t begin, std::size_t end) const override {
    const auto at = [&](std::size_t row) { return integers_[row * stride_ + *places_[column]]; };
    std::size_t row = begin + 1;
    while (row < end && at(begin) != unusual_cell && at(row) == at(begin)) ++row;
    return row;
  }

  /// The fast path, for a block whose lines all have the header's width and the same ending, and no quotation
  /// mark or comment. For any other block it consumes nothing and returns false.
  bool take_regular_rows(std::string_view block, const BlockVisitor& visit) {
    if (block.empty() || block.contains('"') || block.contains('#')) return false;
    index_.scan(block, separator_);
    const std::string_view ending = block.substr(block.size() - (block.ends_with("\r\n") ? 2 : 1));
    const std::size_t stride = width_ + ending.size() - 1;
    const std::size_t rows = index_.cells / stride;
    if (rows * stride != index_.cells || rows * ending.size() != index_.line_ending_bytes) return false;
    for (std::size_t first = 0; first < index_.cells; first += stride) {
      const char* const end = &block[index_.starts[first + width_] - 1];
      if (end[0] != ending.front() || end[ending.size() - 1] != ending.back()) return false;
      const auto may_be_blank = [&] { return std::none_of(&block[index_.starts[first]], end, is_digit); };
      if (index_.integers[first] == unusual_cell && may_be_blank()) return false;
    }
    integers_ = index_.integers.data();
    stride_ = stride;
    size_ = rows;
    visit(*this);
    line_ += rows;
    integers_ = nullptr;
    row_ = 0;
    size_ = 1;
    lines_.remove_prefix(block.size());
    return true;
  }

  /// Splits the first row of `text` into `cells_`, and returns the position of its line ending, or null if a
  /// quotation mark is out of place. Doubled quotation marks are not unescaped. `text` must contain a line
  /// ending, or be followed by one.
  const char* split(std::string_view text) {
    const auto is_blank = [&](char c) { return (c == ' ' || c == '\t') && c != separator_; };
    const auto ends_cell = [&](char c) { return c == separator_ || ends_line(c); };
    const char* const end = text.data() + text.size();
    cells_.clear();
    for (const char* at = text.data();; ++at) {
      while (is_blank(*at)) ++at;
      const char* const first = at;
      while (at != end && *at == '"') {
        at = std::find(at + 1, end, '"');
        if (at++ == end) return nullptr;
      }
      const int quotes = at == first ? 0 : 1;
      if (quotes == 0) at = std::find_if(at, end, ends_cell);
      cells_.push_back(trimmed({first + quotes, at - quotes}));
      while (is_blank(*at)) ++at;
      if (*at != separator_) return ends_line(*at) ? at : nullptr;
    }
  }

  /// The number of cells, not counting empty cells at the end of the row.
  std::size_t filled_cells() const {
    std::size_t count = cells_.size();
    while (count > 0 && cells_[count - 1].empty()) --count;
    return count;
  }
  bool has_header_width() const { return cells_.size() >= least_width_ && filled_cells() <= width_; }

  /// Whether a line that we might skip, as a title or a comment, could also be a data row.
  bool holds_data(std::string_view line) {
    if (split(line) == nullptr || !has_header_width()) return false;
    bool has_number = false;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const std::string_view value = text(column);
      if (columns_[column].required && value.empty()) return false;
      has_number |= !value.empty() && is_digit(value[value.size() > 1 && value[0] == '-' ? 1 : 0]);
    }
    return has_number;
  }

  /// Whether the row that was split last has two or more filled cells, and all of them look like numbers.
  bool is_all_numbers() const {
    return std::ranges::count(cells_, "") + 1 < std::ssize(cells_) &&
           std::ranges::all_of(cells_, [](std::string_view cell) {
             return cell.empty() ||
                    (cell.find_first_not_of("0123456789abcdefxABCDEFX+-.,") == std::string_view::npos &&
                     std::ranges::any_of(cell, is_digit));
           });
  }

  /// Finds the header: the first line that, with one of the known separators, names every required column.
  void take_header() {
    const std::string_view start = lines_;
    std::string fewest_missing = missing_columns({}, columns_);
    for (line_ = 1; !lines_.empty() && line_ <= max_header_line; ++line_) {
      std::string_view line = take_line(lines_);
      const std::string_view above = start.substr(0, line.data() - start.data());
      if (line.starts_with("# ")) line.remove_prefix(2);  // NumPy writes its header as a comment.
      for (const char separator : {',', ';', '\t', '|', ' '}) {
        separator_ = separator;
        if (split(line) == nullptr) continue;
        const std::vector<std::string> names(cells_.begin(), cells_.begin() + filled_cells());
        const std::string missing = missing_columns(names, columns_);
        // A title may well say "event layer wire", so spaces separate columns only above a row of numbers.
        if (missing.empty() && (separator != ' ' || (!lines_.empty() && is_digit(lines_[0]))))
          return adopt_header(names, above);
        if (!missing.empty() && missing.size() < fewest_missing.size()) fewest_missing = missing;
      }
    }
    throw MissingColumn("{}: no header line above the data names these columns: {}", table_, fewest_missing);
  }

  void adopt_header(std::span<const std::string> names, std::string_view above) {
    width_ = least_width_ = names.size();
    places_ = find_columns(names, columns_, place());
    for (std::size_t column = 0; column < columns_.size(); ++column)
      if (places_[column] == width_ - 1 && columns_[column].may_be_left_off) --least_width_;
    usual_decimal_mark_ = separator_ == ';' ? ',' : '.';
    for (line_ = 1; !above.empty(); ++line_) {
      if (const std::string_view line = take_line(above);
          !is_comment(line) && (holds_data(line) || is_all_numbers()))
        fail("there is no header line above the data; if this is a title, start it with #");
    }
    ++line_;
  }

  void take_row(const BlockVisitor& visit) {
    if (is_comment(lines_) && take_comment()) return;
    const char* end = nullptr;
    while ((end = split(lines_)) == nullptr) {
      if (!refill()) fail("a quotation mark is out of place or never closed");
    }
    std::size_t lines = 0;
    for (; lines_.data() <= end; ++lines) take_line(lines_);
    if (lines > 1 && std::ranges::any_of(cells_, std::bind_front(&CsvReader::holds_rows, this)))
      fail("a quotation mark opens here, and takes in the rows below");
    if (filled_cells() != 0) {
      if (!has_header_width())
        fail(fmt::format("the row has {} cells, but the header names {}", cells_.size(), width_));
      visit(*this);
    }
    line_ += lines;
  }

  /// Skips a comment, which ends with its line whatever quotation marks it has. Returns false if the line is
  /// really a data row that starts with a spreadsheet error such as #N/A.
  bool take_comment() {
    std::string_view rest = lines_;
    const std::string_view line = take_line(rest);
    if (split(line) != nullptr && filled_cells() > 1 && is_spreadsheet_error(cells_[0])) return false;
    // No value that we read starts with #, but a value in a first column that we ignore might.
    if (!std::ranges::contains(places_, std::optional<std::size_t>(0)) && holds_data(line))
      fail("this could be a comment or a row; delete the line, or the # that it starts with");
    // NumPy writes its header as a comment, so concatenated NumPy files have headers in the middle.
    if (split(line.substr(line.starts_with("# ") ? 2 : 0)) != nullptr &&
        filled_cells() >= std::min<std::size_t>(width_, 3)) {
      const std::vector<std::string> names(cells_.begin(), cells_.end());
      if (missing_columns(names, columns_).empty() && find_columns(names, columns_, place()) != places_)
        fail("this is a second header, with other columns; give each table a file of its own");
    }
    lines_ = rest;
    ++line_;
    return true;
  }

  /// Whether a quoted cell seems to contain data rows, as happens between two stray quotation marks.
  bool holds_rows(std::string_view cell) const {
    return std::ranges::any_of(cell, ends_line) && std::ranges::any_of(cell, is_digit) &&
           std::cmp_greater_equal(std::ranges::count(cell, separator_) + 1, width_);
  }

  std::function<std::size_t(std::span<std::byte>)> source_;
  Buffer<char> buffer_ = Buffer<char>(max_row_bytes + 1 + CellIndex::reach);
  std::size_t filled_ = 0;
  /// The whole lines in `buffer_` that are still to be read.
  std::string_view lines_{buffer_.data(), filled_};
  bool ended_ = false;
  char separator_ = ',';
  std::size_t width_ = 0;
  std::size_t least_width_ = 0;
  std::vector<std::string_view> cells_;  ///< The cells of the row that was split last.
  CellIndex index_;                      ///< Describes the current block, while `integers_` points into it.
};

BlockVisitor by_row(const RowVisitor& visit) {
  return [&](TableBlock& block) {
    for (std::size_t row = 0; row < block.size(); ++row) visit(block[row]);
  };
}

}  // namespace

void read_csv_blocks(const std::string& path, const std::vector<TableColumn>& columns,
                     const BlockVisitor& visit) {
  File file(path, "re");
  CsvReader(path, columns, std::bind_front(&File::read, &file)).read(visit);
}

void read_csv(const std::string& path, const std::vector<TableColumn>& columns, const RowVisitor& visit) {
  read_csv_blocks(path, columns, by_row(visit));
}

CsvShape parse_csv(std::string_view text, const std::string& name, const std::vector<TableColumn>& columns,
                   const RowVisitor& visit) {
  return CsvReader(name, columns,
                   [&](std::span<std::byte> into) {
                     const std::size_t count = text.copy(reinterpret_cast<char*>(into.data()), into.size());
                     text.remove_prefix(count);
                     return count;
                   })
      .read(by_row(visit));
}

}  // namespace mdctrig
