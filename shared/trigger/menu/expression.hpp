// The conditions in a menu, such as `pt_mev > 120 && abs(d0_mm) < 20`.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace mdctrig {

/// A parsed expression, as the steps of a stack machine. It can only read its variables. Each step works on a
/// block of values at once, so that interpreting the steps costs little for each value.
class Expression {
 public:
  static constexpr std::size_t max_length = 1000;  ///< In characters.
  static constexpr std::size_t max_depth = 32;     ///< Of brackets, and of the stack.
  using Block = std::array<float, 128>;

  enum class Operation : std::uint32_t {
    // These push a value.
    constant,
    variable,
    // These replace the top value.
    negate,
    logical_not,
    abs,
    sqrt,
    // These replace the two top values by one.
    add,
    subtract,
    multiply,
    divide,
    min,
    max,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    logical_and,
    logical_or,
  };
  struct Step {
    Operation operation;
    float operand = 0;  ///< The constant, or the variable's index.
  };

  /// Throws an Error that says what is wrong with `text`, and where.
  Expression(std::string_view text, std::span<const std::string_view> variables);

  /// Sets `bit` in `masks[i]` for each i at which the expression is not 0. `variables` has a block for each
  /// of the names that it was parsed with.
  void mark(std::span<const Block> variables, std::uint64_t bit, std::span<std::uint64_t> masks) const;
  /// Two texts that differ only in their spacing and spelling have the same steps.
  std::span<const Step> steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
};

}  // namespace mdctrig
