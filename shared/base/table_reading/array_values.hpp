// A column's values in the type that an array holds them in.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <variant>

namespace mdctrig {

template <class... T>
using SpanOfAny = std::variant<std::span<const T>...>;
using ArrayValues = SpanOfAny<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                              std::uint16_t, std::uint32_t, std::uint64_t, float, double, std::string>;

/// A sentinel among integers: the cell is not a plain integer, and must be parsed the slow way.
inline constexpr std::int64_t unusual_cell = INT64_MIN;

/// Returns `value` as an integer if it is exactly one, and otherwise `unusual_cell`.
template <class T>
std::int64_t as_integer(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr auto exact_below = static_cast<T>(std::int64_t{1} << std::numeric_limits<T>::digits);
    const std::int64_t whole = std::abs(value) < exact_below ? static_cast<std::int64_t>(value) : 0;
    return static_cast<T>(whole) == value ? whole : unusual_cell;
  } else if constexpr (std::is_integral_v<T>) {
    return std::in_range<std::int64_t>(value) ? static_cast<std::int64_t>(value) : unusual_cell;
  } else {
    return unusual_cell;
  }
}

/// Whether every value is finite when converted to T.
template <std::floating_point T, class From>
bool all_finite(std::span<const From> values) {
  int finite = 1;
  for (const From value : values)
    finite &= static_cast<int>(std::abs(value) <= std::numeric_limits<T>::max());
  return finite != 0;
}

/// The fast conversion of a whole column. It succeeds if all values are integers from `low` (which is at most
/// 1) to `high` or, when both types are floating-point, if all are finite. Otherwise it returns false, and
/// the contents of `out` are unspecified.
template <class From, class T>
bool convert_usual(std::span<const From> values, std::int64_t low, std::int64_t high, T* out) {
  if constexpr (std::is_floating_point_v<From> && std::is_floating_point_v<T>) {
    if (!all_finite<T>(values)) return false;
    std::ranges::transform(values, out, [](From value) { return static_cast<T>(value); });
    return true;
  } else {
    // Integers are compared in their own width, so that more of them fit a vector.
    using Integer = std::conditional_t<std::is_integral_v<From>, From, std::int64_t>;
    using Unsigned = std::make_unsigned_t<Integer>;
    using Limits = std::numeric_limits<Integer>;
    const Unsigned least = std::in_range<Integer>(low) ? low : Limits::min();
    const Unsigned width = (std::in_range<Integer>(high) ? high : Limits::max()) - least;
    Unsigned outside = 0;
#pragma GCC unroll 4
    for (const From& value : values) {
      Integer integer{};
      if constexpr (std::is_integral_v<From>)
        integer = value;
      else
        integer = as_integer(value);
      *out++ = static_cast<T>(integer);  // NOLINT(bugprone-signed-char-misuse): these are numbers.
      outside |= static_cast<Unsigned>(static_cast<Unsigned>(integer) - least) > width;
    }
    return outside == 0;
  }
}

}  // namespace mdctrig
