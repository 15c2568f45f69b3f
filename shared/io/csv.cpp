// Finds a table's header and separator, and feeds its rows through libcsv.
#include "mdctrig/io/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <cctype>
#include <exception>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig {
namespace {

constexpr std::size_t chunk_bytes = 64 << 10;  // The header must be in the first chunk.
constexpr std::size_t max_row_bytes = 1 << 20;
constexpr int max_header_line = 100;

/// Owns a libcsv parser, and turns its callbacks into `cell` and `end_row` on a sink.
template <class Sink>
class Splitter {
 public:
  Splitter(char separator, Sink& sink) : sink_(sink) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, 4096);
  }
  Splitter(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  /// Both return false at a misplaced quotation mark.
  bool feed(std::string_view text) {
    return checked(csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) == text.size());
  }
  bool finish() { return checked(csv_fini(&parser_, on_cell, on_row, this) == 0); }
  std::size_t longest_cell() { return csv_get_buffer_size(&parser_); }

 private:
  // An exception must not unwind through C, so it waits here until libcsv returns.
  template <class Call>
  void guard(Call call) {
    if (failure_) return;
    try {
      call();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  bool checked(bool good) const {
    if (failure_) std::rethrow_exception(failure_);
    return good;
  }
  static void on_cell(void* data, std::size_t size, void* context) {
    auto& self = *static_cast<Splitter*>(context);
    self.guard([&] { self.sink_.cell({static_cast<const char*>(data), size}); });
  }
  static void on_row(int terminator, void* context) {
    auto& self = *static_cast<Splitter*>(context);
    self.guard([&] { self.sink_.end_row(terminator); });
  }

  csv_parser parser_{};
  Sink& sink_;
  std::exception_ptr failure_;
};

/// A line's cells as column names: in lower case, without a comment mark.
struct Names {
  Names(std::string_view line, char separator) {
    if (line.starts_with("# ")) line.remove_prefix(2);  // As NumPy writes it.
    Splitter splitter(separator, *this);
    if (!splitter.feed(line) || !splitter.finish()) names.clear();
    while (!names.empty() && names.back().empty()) names.pop_back();
  }
  void cell(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of("# "), text.size()));
    std::string& name = names.emplace_back(text.substr(0, text.find_last_not_of(' ') + 1));
    for (char& c : name) c = c == ' ' || c == '-' ? '_' : std::tolower(static_cast<unsigned char>(c));
  }
  void end_row(int /*terminator*/) {}

  std::vector<std::string> names;
};

/// Whether a line holds several numbers and nothing else, which no title does.
bool is_data(std::string_view line) {
  return line.find_first_not_of("0123456789abcdefxABCDEFX+-.,;|\t\" ") == std::string_view::npos &&
         line.find_first_of(",;|\t", line.find_first_of("0123456789")) < line.find_last_of("0123456789") &&
         line.find_first_of("0123456789") != std::string_view::npos;
}

/// What a spreadsheet saves in place of a value: #N/A, #DIV/0!, #NAME? or ####, in any of its languages.
bool is_spreadsheet_error(std::string_view cell) {
  if (cell.find_first_of(" abcdefghijklmnopqrstuvwxyz") != std::string_view::npos) return false;
  return cell.ends_with('!') || cell.ends_with('?') || cell.ends_with("###") || cell.starts_with("#N/") ||
         cell == "#NV";
}

}  // namespace

class CsvParser {
 public:
  CsvParser(const std::string& path, const std::vector<CsvColumn>& columns,
            const std::function<void(const CsvRow&)>& visit)
      : file_(path, "re"), visit_(visit) {
    row_.path_ = path;
    row_.columns_ = columns;
  }

  void parse() {
    std::string_view text = as_utf8(next_chunk(), row_.path_);
    take_header(text);

    Splitter splitter(row_.separator_, *this);
    bool good = splitter.feed(text);
    while (good && !(text = next_chunk()).empty()) {
      good = splitter.feed(text);
      if (splitter.longest_cell() + row_.cells_.size() + row_.cell_ends_.size() > max_row_bytes)
        row_.fail("the row is longer than the limit of 1 MiB");
    }
    if (!good || !splitter.finish()) row_.fail("a quotation mark is out of place or never closed");
  }

  void cell(std::string_view text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    while (text.ends_with(' ')) text.remove_suffix(1);
    for (const char c : text) row_.cells_.push_back(c);  // Cells are too short to be worth a call.
    row_.cell_ends_.push_back(row_.cells_.size());
  }

  void end_row(int terminator) {
    const bool ends_crlf = terminator == '\n' && last_terminator_ == '\r' && row_.cell_ends_.empty();
    if (!row_.cells_.empty() && !is_comment()) {
      check_width();
      visit_(row_);
    }
    row_.line_ += (ends_crlf ? 0 : 1) + std::ranges::count(row_.cells_, '\n');
    last_terminator_ = terminator;
    row_.cells_.clear();
    row_.cell_ends_.clear();
  }

 private:
  std::string_view next_chunk() {
    return {chunk_.data(), file_.read(std::as_writable_bytes(std::span(chunk_)))};
  }

  /// The header is the first line that, split one way or another, names every required column.
  void take_header(std::string_view& text) {
    std::vector<std::string_view> fewest_missing;
    for (; !text.empty() && row_.line_ <= max_header_line; ++row_.line_) {
      const std::string_view line = take_line(text);
      if (is_data(line)) break;
      for (const char separator : {',', ';', '\t', '|', ' '}) {
        const auto names = Names(line, separator).names;
        const auto missing = missing_from(names);
        // A title may well say "event layer wire", so spaces separate columns only above a row of numbers.
        if (missing.empty() && (separator != ' ' || (!text.empty() && std::isdigit(text[0] & 0x7f) != 0))) {
          row_.separator_ = separator;
          locate_columns(names);
          ++row_.line_;
          return;
        }
        if (fewest_missing.empty() || (!missing.empty() && missing.size() < fewest_missing.size()))
          fewest_missing = missing;
      }
    }
    std::string list;
    for (const auto name : fewest_missing.empty() ? missing_from({}) : fewest_missing)
      list.append(list.empty() ? "" : ", ").append(name);
    throw Error("{}: no header line above the data names these columns: {}", row_.path_, list);
  }

  std::vector<std::string_view> missing_from(const std::vector<std::string>& names) const {
    std::vector<std::string_view> missing;
    for (const CsvColumn& column : row_.columns_)
      if (column.required && std::ranges::count(names, column.name) == 0) missing.push_back(column.name);
    return missing;
  }

  void locate_columns(const std::vector<std::string>& names) {
    width_ = least_width_ = names.size();
    for (const CsvColumn& column : row_.columns_) {
      if (std::ranges::count(names, column.name) > 1)
        row_.fail(fmt::format("two columns are named {}", column.name));
      const auto found = std::ranges::find(names, column.name);
      row_.position_.push_back(found == names.end() ? CsvRow::absent : found - names.begin());
      // A row may stop short of a last column that is optional; whoever needs that cell finds it empty.
      if (!column.required && row_.position_.back() == width_ - 1) least_width_ = width_ - 1;
    }
  }

  bool is_comment() const {
    const std::string_view first = row_.cell(0);
    return first.starts_with('#') && (first.size() == row_.cells_.size() || !is_spreadsheet_error(first));
  }

  void check_width() const {
    const std::size_t cells = row_.cell_ends_.size();
    if (cells < least_width_ || (cells > width_ && row_.cell_ends_[width_ - 1] != row_.cells_.size()))
      row_.fail(fmt::format("the row has {} cells, but the header names {}", cells, width_));
  }

  File file_;
  const std::function<void(const CsvRow&)>& visit_;
  std::vector<char> chunk_ = std::vector<char>(chunk_bytes);
  CsvRow row_;
  std::size_t width_ = 0;
  std::size_t least_width_ = 0;
  int last_terminator_ = 0;
};

void read_csv(const std::string& path, const std::vector<CsvColumn>& columns,
              const std::function<void(const CsvRow&)>& visit) {
  CsvParser(path, columns, visit).parse();
}

}  // namespace mdctrig
