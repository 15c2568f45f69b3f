// Finds a CSV's header and separator, and splits its rows. It reads integers in the same pass, which makes it
// several times faster on hits than a general CSV library.
#include "mdctrig/io/csv.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "mdctrig/io/file.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig {
namespace {

constexpr std::size_t max_row_bytes = 1 << 20;
constexpr std::size_t max_header_line = 100;

bool ends_line(char c) { return c == '\n' || c == '\r'; }

/// What a spreadsheet saves in place of a value: #N/A, #DIV/0!, #NAME? or ####, in any of its languages.
bool is_spreadsheet_error(std::string_view cell) {
  if (cell.find_first_of(" abcdefghijklmnopqrstuvwxyz") != std::string_view::npos) return false;
  return cell.ends_with('!') || cell.ends_with('?') || cell.ends_with("###") || cell.starts_with("#N/") ||
         cell == "#NV";
}

bool is_comment(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" \""), line.size())).starts_with('#');
}

class CsvReader : TableRow {
 public:
  /// `source` reads as File::read does.
  CsvReader(const std::string& name, std::span<const TableColumn> columns,
            std::function<std::size_t(std::span<std::byte>)> source)
      : TableRow(name, "line", columns), source_(std::move(source)) {}

  void read(const RowVisitor& visit) {
    refill();
    take_header();
    while (!lines_.empty() || refill()) {
      if (take_row()) visit(*this);
      line_ += 1 + std::exchange(line_breaks_in_row_, 0);
    }
  }

 private:
  /// Reads on, keeping what is left of `lines_`. False if there is nothing more.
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
    // A last \r may be half of a line ending.
    lines_ = text.substr(0, text.find_last_of("\r\n", text.size() - (text.ends_with('\r') ? 2 : 1)) + 1);
    return !lines_.empty() || (line_ != 0 && refill());
  }

  /// Splits the row that `text` starts with into the slots from 1, and returns where its line ending is.
  /// Null if a quotation mark is out of place. `text` must end with a line ending, or have one after it.
  const char* split(std::string_view text) {
    const char separator = separator_;
    const char* at = text.data();
    Cell* cell = cells_.data() + 1;
    for (Cell* end = cells_.data() + cells_.size();; ++at, ++cell) {
      if (cell == end) [[unlikely]] {
        cell = &cells_.emplace_back();
        end = cell + 1;
      }
      const char* const start = at;
      const bool negative = *at == '-';
      at += negative ? 1 : 0;
      const char* const digits = at;
      std::uint64_t value = 0;
      for (; is_digit(*at); ++at) value = 10 * value + (*at - '0');
      constexpr std::size_t safe_digits = 18;
      if ((*at == separator || ends_line(*at)) && static_cast<std::size_t>(at - digits - 1) < safe_digits &&
          (!negative || value != 0)) [[likely]] {
        cell->text = {start, at};
        cell->integer = static_cast<std::int64_t>(negative ? -value : value);
        cell->kind = Cell::Kind::integer;
      } else if (at = take_text(start, text.data() + text.size(), *cell); at == nullptr) {
        return nullptr;
      }
      if (*at != separator) break;
    }
    count_ = cell - cells_.data();
    return at;
  }

  /// Takes any other cell, and returns where it ends. A doubled quotation mark stays doubled.
  const char* take_text(const char* at, const char* end, Cell& cell) {
    const auto is_blank = [&](char c) { return (c == ' ' || c == '\t') && c != separator_; };
    while (is_blank(*at)) ++at;
    const bool quoted = *at == '"';
    const char* first = at + (quoted ? 1 : 0);
    if (quoted) {
      while (at != end && *at == '"') {
        at = std::find(at + 1, end, '"');
        if (at++ == end) return nullptr;
      }
    } else {
      while (*at != separator_ && !ends_line(*at)) ++at;
    }
    const char* last = at - (quoted ? 1 : 0);
    while (first != last && is_blank(*first)) ++first;
    while (first != last && is_blank(last[-1])) --last;
    while (is_blank(*at)) ++at;
    cell = {.text = {first, last}};
    quoted_ |= quoted;
    return *at == separator_ || ends_line(*at) ? at : nullptr;
  }

  /// The slot of the last cell that is not empty.
  std::size_t last_filled() const {
    std::size_t slot = count_;
    while (slot > 0 && cells_[slot].is_empty()) --slot;
    return slot;
  }

  /// Whether a line that might be skipped would pass for a row.
  bool holds_data(std::string_view line) {
    if (split(line) == nullptr || count_ < least_width_ || last_filled() > width_) return false;
    bool has_number = false;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const std::string_view value = slots_[column] <= count_ ? text(column) : "";
      if (columns_[column].required && value.empty()) return false;
      has_number |= !value.empty() && is_digit(value[value.size() > 1 && value[0] == '-' ? 1 : 0]);
    }
    return has_number;
  }

  /// The header is the first line that, split one way or another, names every required column.
  void take_header() {
    const std::string_view start = lines_;
    std::string fewest_missing = missing_columns({}, columns_);
    for (line_ = 1; !lines_.empty() && line_ <= max_header_line; ++line_) {
      std::string_view line = take_line(lines_);
      const std::string_view above(start.data(), line.data());
      if (line.starts_with("# ")) line.remove_prefix(2);  // As NumPy writes it.
      for (const char separator : {',', ';', '\t', '|', ' '}) {
        separator_ = separator;
        if (split(line) == nullptr) continue;
        std::vector<std::string> names;
        for (const Cell& name : std::span(cells_).subspan(1, last_filled())) names.emplace_back(name.text);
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
    for (const auto found : find_columns(names, columns_, place())) {
      if (found == width_ - 1 && columns_[slots_.size()].may_be_left_off) least_width_ = width_ - 1;
      slots_.push_back(found ? *found + 1 : absent);
    }
    usual_decimal_mark_ = separator_ == ';' ? ',' : '.';
    for (line_ = 1; !above.empty(); ++line_) {
      if (const std::string_view line = take_line(above); !is_comment(line) && holds_data(line))
        fail("there is no header line above the data; if this is a title, start it with #");
    }
    ++line_;
  }

  /// Takes a row off `lines_`. False if it is a comment or blank.
  bool take_row() {
    if (!is_digit(lines_[0]) && is_comment(lines_) && take_comment()) return false;
    quoted_ = false;
    const char* end = nullptr;
    while ((end = split(lines_)) == nullptr) {
      if (!refill()) fail("a quotation mark is out of place or never closed");
    }
    if (quoted_) check_line_breaks({lines_.data(), end});
    lines_.remove_prefix(end - lines_.data());
    lines_.remove_prefix(lines_.starts_with("\r\n") ? 2 : 1);

    const std::size_t filled = last_filled();
    if (filled == 0) return false;
    if (count_ < least_width_ || filled > width_)
      fail(fmt::format("the row has {} cells, but the header names {}", count_, width_));
    if (count_ < width_) cells_[width_] = {};
    return true;
  }

  /// A comment ends with its line, whatever quotation marks it has. False if the line is a row after all.
  bool take_comment() {
    std::string_view rest = lines_;
    const std::string_view line = take_line(rest);
    if (split(line) != nullptr && last_filled() > 1 && is_spreadsheet_error(cells_[1].text)) return false;
    // No value that we read starts with #, but one in a column of notes may.
    if (std::ranges::count(slots_, 1) == 0 && holds_data(line))
      fail("this could be a comment or a row; delete the line, or the # that it starts with");
    lines_ = rest;
    return true;
  }

  /// Two stray quotation marks would make one cell of all the rows between them.
  void check_line_breaks(std::string_view row) {
    for (take_line(row); !row.empty(); take_line(row)) ++line_breaks_in_row_;
    for (const Cell& cell : std::span(cells_).subspan(1, count_)) {
      if (std::ranges::any_of(cell.text, ends_line) && std::ranges::any_of(cell.text, is_digit) &&
          std::cmp_greater_equal(std::ranges::count(cell.text, separator_) + 1, width_))
        fail("a quotation mark opens here, and takes in the rows below");
    }
  }

  std::function<std::size_t(std::span<std::byte>)> source_;
  Buffer<char> buffer_ = Buffer<char>(max_row_bytes + 1);
  std::size_t filled_ = 0;
  std::string_view lines_{buffer_.data(), 0};  ///< The whole lines in `buffer_` that are still to be read.
  bool ended_ = false;
  char separator_ = ',';
  std::size_t width_ = 0;
  std::size_t least_width_ = 0;
  std::size_t count_ = 0;  ///< Of the cells that were split last.
  bool quoted_ = false;    ///< Whether any of them was.
  std::size_t line_breaks_in_row_ = 0;
};

}  // namespace

void read_csv(const std::string& path, const std::vector<TableColumn>& columns, const RowVisitor& visit) {
  File file(path, "re");
  CsvReader(path, columns, std::bind_front(&File::read, &file)).read(visit);
}

void parse_csv(std::string_view text, const std::string& name, const std::vector<TableColumn>& columns,
               const RowVisitor& visit) {
  CsvReader(name, columns, [&](std::span<std::byte> into) {
    const std::size_t count = text.copy(reinterpret_cast<char*>(into.data()), into.size());
    text.remove_prefix(count);
    return count;
  }).read(visit);
}

}  // namespace mdctrig
