// The grammar of expressions. Boost.Spirit parses by it, and its actions append the steps in postfix order.
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/spirit/home/x3.hpp>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/menu/expression.hpp"
#include "mdctrig/table_reading/table.hpp"

namespace mdctrig {
namespace {

namespace x3 = boost::spirit::x3;
using enum Expression::Operation;

/// What the actions write to.
struct Program {
  void push(Expression::Operation operation, float operand = 0) {
    depth += operation <= variable ? 1 : operation <= sqrt ? 0 : -1;
    if (std::cmp_greater(std::max(depth, open), Expression::max_depth)) throw Error("is nested too deeply");
    steps.push_back({operation, operand});
  }

  std::span<const std::string_view> variables;
  std::vector<Expression::Step> steps = {};
  int depth = 0;  ///< Of the stack, after the steps so far.
  int open = 0;   ///< Brackets.
};

Program& program_of(const auto& context) { return x3::get<Program>(context); }

auto emit(Expression::Operation operation) {
  return [operation](const auto& context) { program_of(context).push(operation); };
}
auto nest(int change) {
  return [change](const auto& context) {
    program_of(context).open += change;
    if (std::cmp_greater(program_of(context).open, Expression::max_depth))
      throw Error("is nested too deeply");
  };
}
const auto emit_constant = [](const auto& context) {
  program_of(context).push(constant, static_cast<float>(x3::_attr(context)));
};
const auto emit_variable = [](const auto& context) {
  Program& program = program_of(context);
  const std::string name(x3::_attr(context).begin(), x3::_attr(context).end());
  const auto found = std::ranges::find(program.variables, normal_name(name));
  if (found == program.variables.end())
    throw Error("has no '{}': the variables are {}, and the functions abs, sqrt, min and max", name,
                fmt::join(program.variables, ", "));
  program.push(variable, static_cast<float>(found - program.variables.begin()));
};

/// A number starts with a digit or a point, so that a name such as `inf` or `nan` is none.
struct PlainNumber : x3::ureal_policies<double> {
  static bool parse_nan(auto&...) { return false; }
  static bool parse_inf(auto&...) { return false; }
};

const auto letter = x3::char_("a-zA-Z0-9_");
auto word(const char* text) { return x3::omit[x3::lexeme[x3::no_case[x3::lit(text)] >> !letter]]; }

const x3::rule<class Either> either = "an expression";
const x3::rule<class Negation> negation = "a condition";
const x3::rule<class Sum> sum = "a number, a variable or a bracket";
const x3::rule<class Factor> factor = "a number, a variable or a bracket";

const auto opening = x3::lit('(')[nest(1)];
const auto closing = x3::rule<class Closing>("a closing bracket") = x3::lit(')')[nest(-1)];
const auto comma = x3::rule<class Comma>("a comma") = x3::lit(',');
// NOLINTBEGIN(bugprone-chained-comparison): in Spirit, `a > b` means that b must follow a.
const auto one = x3::rule<class One>("an opening bracket") = opening > either > closing;
const auto two = x3::rule<class Two>("an opening bracket") = opening > either > comma > either > closing;
// NOLINTEND(bugprone-chained-comparison)

const auto factor_def = x3::real_parser<double, PlainNumber>()[emit_constant] | one |
                        ('-' > factor)[emit(negate)] | ('+' > factor) | (word("abs") > one)[emit(abs)] |
                        (word("sqrt") > one)[emit(sqrt)] | (word("min") > two)[emit(min)] |
                        (word("max") > two)[emit(max)] | x3::raw[x3::lexeme[+letter]][emit_variable];
const auto product = x3::rule<class Product>("a number, a variable or a bracket") =
    factor >> *(('*' > factor)[emit(multiply)] | ('/' > factor)[emit(divide)]);
const auto sum_def = product >> *(('+' > product)[emit(add)] | ('-' > product)[emit(subtract)]);
// Comparisons do not chain, since `0 < x < 5` would not mean what it seems to.
const auto comparison = sum >> -(("<=" > sum)[emit(less_equal)] | (">=" > sum)[emit(greater_equal)] |
                                 ("==" > sum)[emit(equal)] | ("!=" > sum)[emit(not_equal)] |
                                 ('<' > sum)[emit(less)] | ('>' > sum)[emit(greater)]);
const auto negation_def = (('!' | word("not")) > negation)[emit(logical_not)] | comparison;
const auto both = x3::rule<class Both>("a condition") = negation >>
                                                        *(("&&" | word("and")) > negation)[emit(logical_and)];
const auto either_def = both >> *(("||" | word("or")) > both)[emit(logical_or)];
BOOST_SPIRIT_DEFINE(either, negation, sum, factor)

std::string_view advice_on(std::string_view rest) {
  if (rest.starts_with('=')) return "; nothing can be assigned, and == compares";
  if (rest.starts_with('<') || rest.starts_with('>')) return "; join comparisons with &&";
  if (rest.starts_with('&') || rest.starts_with('|')) return "; write && or ||";
  return rest.starts_with(',') ? "; decimals take a point" : "";
}

}  // namespace

Expression::Expression(std::string_view text, std::span<const std::string_view> variables) {
  if (text.size() > max_length) throw Error("is longer than {} characters", max_length);
  const auto refusal = [&](const char* where, std::string_view expected) {
    const std::string_view rest = trimmed({where, text.end()});
    return Error("needs {} {}{}", expected,
                 rest.empty() ? "at its end" : fmt::format("before '{}'", printable(rest)), advice_on(rest));
  };
  Program program{variables};
  const char* next = text.begin();
  try {
    x3::phrase_parse(next, text.end(), x3::with<Program>(program)[x3::expect[either]], x3::char_(" \t\r\n"));
  } catch (const x3::expectation_failure<const char*>& failure) {
    throw refusal(failure.where(), failure.which());
  }
  if (next != text.end()) throw refusal(next, "an operator");
  steps_ = std::move(program.steps);
}

}  // namespace mdctrig
