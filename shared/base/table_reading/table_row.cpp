// Parses a table's cells as numbers.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "mdctrig/io/text.hpp"
#include "mdctrig/table_reading/table.hpp"

namespace mdctrig {
namespace {

template <class T, class... Base>
bool parse(std::string_view text, T& value, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size();
}

/// Parses a short decimal such as "-12.5" in half the time of `parse`. Up to 15 digits and their power of ten
/// are both exact as doubles, so the quotient is correctly rounded.
bool parse_short_decimal(std::string_view text, double& value) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.size() < 2 || text.size() > 15) return false;
  std::int64_t digits = 0;
  std::int64_t scale = 1;
  auto next = text.begin();
  for (; next != text.end() && is_digit(*next); ++next) digits = 10 * digits + (*next - '0');
  if (next == text.end() || *next != '.') return false;
  for (++next; next != text.end() && is_digit(*next); ++next, scale *= 10)
    digits = 10 * digits + (*next - '0');
  value = static_cast<double>(digits) / static_cast<double>(negative ? -scale : scale);
  return next == text.end();
}

bool has_hexadecimal_prefix(std::string_view text) {
  return text.starts_with("0x") || text.starts_with("0X");
}

/// Whether the point or comma at `mark` could be a thousands separator, as in "1.000" or "12,345".
bool may_be_thousands(std::string_view text, std::size_t mark) {
  if (text.starts_with('-')) return may_be_thousands(text.substr(1), mark - 1);
  return mark >= 1 && mark <= 3 && text[0] != '0' && text.size() == mark + 4 &&
         std::ranges::all_of(text.substr(mark + 1), is_digit);
}

}  // namespace

std::string TableRow::place() const { return fmt::format("{}, {} {}", table_, row_noun_, line()); }

void TableRow::fail(std::string_view problem) const { throw Error("{}: {}", place(), problem); }

void TableRow::fail(std::size_t column, std::string_view problem) const {
  if (is_empty(column) && text(column).empty()) fail(fmt::format("{} is empty", columns_[column].name));
  const Cell found = cell(column);
  const std::string value = !found.text.empty() ? printable(found.text.substr(0, 40))
                            : found.real        ? fmt::format("{}", *found.real)
                                                : std::to_string(plain(column));
  fail(fmt::format("{} \"{}\" {}", columns_[column].name, value, problem));
}

double TableRow::unusual_real(std::size_t column, bool empty_is_0) const {
  auto [number, stored] = cell(column);
  if (stored && std::isfinite(*stored)) return *stored;
  double value = 0;
  if (decimal_mark_ == '.' && parse_short_decimal(number, value)) [[likely]]
    return value;
  if (empty_is_0 && is_empty(column)) return 0;

  if (number.starts_with('+')) number.remove_prefix(1);
  std::string with_point;
  if (const std::size_t at = std::min(number.find('.'), number.find(',')); at != std::string_view::npos) {
    // The less usual decimal mark is accepted only after a number in which it cannot be a thousands
    // separator.
    const char mark = number[at];
    if (decimal_mark_ != 0 && decimal_mark_ != mark)
      fail(column, "mixes decimal points and commas with earlier numbers; write no thousands separators");
    if (decimal_mark_ == 0 && mark != usual_decimal_mark_ && may_be_thousands(number, at))
      fail(column, "could be a fraction or thousands; save the file with commas between columns");
    decimal_mark_ = mark;
    if (mark == ',') number = with_point.assign(number).replace(at, 1, ".");
  }
  if (!parse(number, value) || !std::isfinite(value)) fail(column, "is not a number");
  return value;
}

template <class T>
T TableRow::whole_number(std::size_t column) const {
  const std::string_view number = text(column);
  if (T value; parse(number, value)) return value;

  // A tool that keeps every number as a float writes 12 as "12.0" or "1.2e+01". Digits that are left off may
  // have been rounded away: spreadsheets do that from twelve digits on, and printf's %g, awk and C++ streams
  // after the sixth.
  const double value = real(column);
  if (value != std::floor(value))
    fail(column, fmt::format("is not a whole number{}", columns_[column].if_fractional));
  if (cell(column).real)
    fail(column,
         "may have been rounded, since its type cannot hold every such number; store it as an integer");
  if (value < static_cast<double>(std::numeric_limits<T>::min()) || std::abs(value) >= 0x1p53)
    fail(column, "is out of range");
  const auto digits = std::ranges::count_if(number.substr(0, number.find_first_of("eE")), is_digit);
  if (std::abs(value) >= std::pow(10.0, digits < 6 ? 11 : digits))
    fail(column, "has been rounded; write it with all its digits");
  return static_cast<T>(value);
}
template std::uint64_t TableRow::whole_number(std::size_t) const;

std::int64_t TableRow::unusual_integer(std::size_t column, std::int64_t low, std::int64_t high) const {
  const auto value = plain(column) != unusual_cell ? plain(column) : whole_number<std::int64_t>(column);
  if (value < low || value > high) fail(column, fmt::format("is outside {} to {}", low, high));
  return value;
}

std::uint64_t TableRow::hexadecimal(std::size_t column) const {
  std::string_view digits = text(column);
  if (has_hexadecimal_prefix(digits))
    digits.remove_prefix(2);
  else if (digits.size() > 1 && digits[0] != '0' && std::ranges::all_of(digits, is_digit))
    fail(column, "could be decimal or hexadecimal; write it in hexadecimal with 0x");
  std::uint64_t value = 0;
  if (!parse(digits, value, 16)) fail(column, "is not a hexadecimal number of at most 64 bits");
  return value;
}

std::uint64_t TableRow::bits(std::size_t column) const {
  if (plain(column) != unusual_cell) return plain(column);
  if (has_hexadecimal_prefix(text(column))) return hexadecimal(column);
  return text(column).starts_with('-') ? whole_number<std::int64_t>(column) : unsigned_integer(column);
}

}  // namespace mdctrig
