#include "mdctrig/menu/expression.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace mdctrig {

// Each operation is one that IEEE 754 defines exactly, so every host gets the same result.
void Expression::mark(std::span<const Block> variables, std::uint64_t bit,
                      std::span<std::uint64_t> masks) const {
  const std::size_t count = (masks.size() + 7) / 8 * 8;
  std::array<Block, max_depth> results;
  std::array<const float*, max_depth> stack;
  std::size_t depth = 0;
  const auto replace = [&](std::size_t operands, auto operation) {
    depth -= operands;
    const float* const a = stack[depth];
    const float* const b = stack[depth + operands - 1];
    float* const result = results[depth].data();
    for (std::size_t i = 0; i < count; ++i) result[i] = static_cast<float>(operation(a[i], b[i]));
    stack[depth++] = result;
  };
  for (const auto [operation, operand] : steps_) {
    switch (operation) {
      using enum Operation;
      case constant:
        std::fill_n(results[depth].begin(), count, operand);
        stack[depth] = results[depth].data();
        ++depth;
        break;
      case variable: stack[depth++] = variables[static_cast<std::size_t>(operand)].data(); break;
      case negate: replace(1, [](float a, float) { return -a; }); break;
      case logical_not: replace(1, [](float a, float) { return a == 0; }); break;
      case abs: replace(1, [](float a, float) { return std::abs(a); }); break;
      case sqrt: replace(1, [](float a, float) { return std::sqrt(a); }); break;
      case add: replace(2, std::plus()); break;
      case subtract: replace(2, std::minus()); break;
      case multiply: replace(2, std::multiplies()); break;
      case divide: replace(2, std::divides()); break;
      case min: replace(2, [](float a, float b) { return b < a ? b : a; }); break;
      case max: replace(2, [](float a, float b) { return b > a ? b : a; }); break;
      case less: replace(2, std::less()); break;
      case less_equal: replace(2, std::less_equal()); break;
      case greater: replace(2, std::greater()); break;
      case greater_equal: replace(2, std::greater_equal()); break;
      case equal: replace(2, std::equal_to()); break;
      case not_equal: replace(2, std::not_equal_to()); break;
      case logical_and: replace(2, [](float a, float b) { return a != 0 && b != 0; }); break;
      case logical_or: replace(2, [](float a, float b) { return a != 0 || b != 0; }); break;
    }
  }
  for (std::size_t i = 0; i < masks.size(); ++i) masks[i] |= stack[0][i] != 0 ? bit : 0;
}

}  // namespace mdctrig
