// The values in a row's cells.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "mdctrig/io/csv.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig {
namespace {

template <class T, class... Base>
bool parse(std::string_view text, T& value, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size();
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// "1.000" and "12,345": a decimal fraction in one country, and thousands in the next.
bool may_be_thousands(std::string_view text, std::size_t mark) {
  if (text.starts_with('-')) return may_be_thousands(text.substr(1), mark - 1);
  return mark >= 1 && mark <= 3 && text[0] != '0' && text.size() == mark + 4 &&
         std::ranges::all_of(text.substr(mark + 1), is_digit);
}

}  // namespace

void CsvRow::fail(std::string_view problem) const { throw Error("{}, line {}: {}", path_, line_, problem); }

void CsvRow::fail(std::size_t column, std::string_view problem) const {
  if (text(column).empty()) fail(fmt::format("{} is empty", columns_[column].name));
  fail(fmt::format("{} \"{}\" {}", columns_[column].name, printable(text(column).substr(0, 40)), problem));
}

double CsvRow::real(std::size_t column) const {
  std::string_view number = text(column);
  if (number.starts_with('+')) number.remove_prefix(1);
  std::string with_point;
  if (const auto mark = std::ranges::find_if(number, [](char c) { return c == '.' || c == ','; });
      mark != number.end()) {
    const std::size_t at = mark - number.begin();
    // Semicolons go with decimal commas and the other separators with points. The other mark is taken once
    // the file has used it where it cannot group thousands.
    const char usual = separator_ == ';' ? ',' : '.';
    if (decimal_mark_ != 0 && decimal_mark_ != *mark)
      fail(column, "mixes decimal points and commas with earlier numbers; write no thousands separators");
    if (decimal_mark_ == 0 && *mark != usual && may_be_thousands(number, at))
      fail(column, "could be a fraction or thousands; save the file with commas between columns");
    decimal_mark_ = *mark;
    if (*mark == ',') number = with_point.assign(number).replace(at, 1, ".");
  }
  double value = 0;
  if (!parse(number, value) || !std::isfinite(value)) fail(column, "is not a number");
  return value;
}

template <class T>
T CsvRow::whole_number(std::size_t column) const {
  if (T value; parse(text(column), value)) [[likely]]
    return value;
  return whole_real<T>(column);
}

template <class T>
[[gnu::noinline]] T CsvRow::whole_real(std::size_t column) const {
  const std::string_view number = text(column);

  // A tool that keeps every number as a float writes 12 as "12.0" or "1.2e+01". Digits that are
  // left off may have been rounded away: spreadsheets do that from twelve digits on, and printf's %g, awk and
  // C++ streams after the sixth.
  const double value = real(column);
  if (value != std::floor(value)) fail(column, "is not a whole number");
  if (value < static_cast<double>(std::numeric_limits<T>::min()) || std::abs(value) >= 0x1p53)
    fail(column, "is out of range");
  const auto digits = std::ranges::count_if(number.substr(0, number.find_first_of("eE")), is_digit);
  if (std::abs(value) >= std::pow(10.0, digits < 6 ? 11 : digits))
    fail(column, "has been rounded; write it with all its digits");
  return static_cast<T>(value);
}

std::int64_t CsvRow::integer(std::size_t column, std::int64_t low, std::int64_t high) const {
  const auto value = whole_number<std::int64_t>(column);
  if (value < low || value > high) fail(column, fmt::format("is outside {} to {}", low, high));
  return value;
}

std::uint64_t CsvRow::unsigned_integer(std::size_t column) const {
  return whole_number<std::uint64_t>(column);
}

std::uint64_t CsvRow::hexadecimal(std::size_t column) const {
  std::string_view digits = text(column);
  if (digits.starts_with("0x") || digits.starts_with("0X"))
    digits.remove_prefix(2);
  else if (digits.size() > 1 && digits[0] != '0' && std::ranges::all_of(digits, is_digit))
    fail(column, "could be decimal or hexadecimal; write it in hexadecimal with 0x");
  std::uint64_t value = 0;
  if (!parse(digits, value, 16)) fail(column, "is not a hexadecimal number of at most 64 bits");
  return value;
}

}  // namespace mdctrig
