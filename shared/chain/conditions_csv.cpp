#include <map>
#include <regex>
#include <set>

#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/io/csv.hpp"

namespace mdctrig {
namespace {

enum : std::size_t { condition, layer, wire, value };
const std::vector<TableColumn> columns{{"condition"},
                                       {"layer", false},
                                       {"wire", false},
                                       {.name = "value", .required = false, .may_be_left_off = true}};

/// The first and last of the numbers below `count` that a cell names: one, a range, or "all".
std::pair<int, int> range_in(const TableRow& row, std::size_t column, int count) {
  static const std::regex range(R"((\d{1,9}) *(?:-|\.\.) *(\d{1,9}))");
  const std::string text(row.text(column).substr(0, 40));
  if (row.is_empty(column)) row.fail("the layer or the wire is empty; for every one, write all");
  if (normal_name(text) == "all") return {0, count - 1};
  if (std::smatch ends; std::regex_match(text, ends, range)) {
    const std::pair both{std::stoi(ends[1]), std::stoi(ends[2])};
    if (both.first > both.second) row.fail(column, "runs backward; a range across wire 0 takes two rows");
    if (both.second >= count) row.fail(column, fmt::format("is outside 0 to {}", count - 1));
    return both;
  }
  // A spreadsheet takes 1-12 for a date, and leaves 1..12 alone.
  if (text.find_first_not_of("0123456789+.,eE", 1) != std::string::npos)
    row.fail(column, "is not a number, a range such as 16..31, or all");
  const int one = row.integer(column, 0, count - 1);
  return {one, one};
}

class ConditionRows {
 public:
  explicit ConditionRows(const Chamber& chamber) : chamber_(chamber) {}

  void operator()(const TableRow& row) {
    const std::string name = normal_name(row.text(condition));
    if (name == "noisy" || name == "dead")
      add_wires(row, name == "dead");
    else if (name == "tdc_min")
      set(row, conditions_.tdc_min);
    else if (name == "tdc_max")
      set(row, conditions_.tdc_max);
    else if (name == "prescale")
      set(row, conditions_.prescale);
    else
      row.fail(condition, "is none of noisy, dead, tdc_min, tdc_max and prescale");
  }

  Conditions finish(const std::string& name) && {
    if (conditions_.tdc_min > conditions_.tdc_max)
      throw Error("{}: tdc_min is above tdc_max, which drops every hit", name);
    for (const auto& [named, dead] : is_dead_) (dead ? conditions_.dead : conditions_.noisy).push_back(named);
    return std::move(conditions_);
  }

 private:
  void add_wires(const TableRow& row, bool dead) {
    if (!row.is_empty(value)) row.fail(value, "has no meaning for a wire");
    for (auto [in_layer, last_layer] = range_in(row, layer, chamber_.layers().size()); in_layer <= last_layer;
         ++in_layer)
      for (auto [number, last] = range_in(row, wire, chamber_.layers()[in_layer].wires); number <= last;
           ++number)
        if (is_dead_.emplace(make_wire(in_layer, number), dead).first->second != dead)
          row.fail(fmt::format("layer {} wire {} is both noisy and dead", in_layer, number));
  }

  template <class T>
  void set(const TableRow& row, T& setting) {
    if (!row.is_empty(layer) || !row.is_empty(wire))
      row.fail(condition, "holds for the whole chamber: leave layer and wire empty, and give a value");
    if (!settings_.insert(&setting).second) row.fail(condition, "comes twice");
    setting = row.integer(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  }

  const Chamber& chamber_;
  Conditions conditions_;
  std::map<Wire, bool> is_dead_;
  std::set<const void*> settings_;
};

}  // namespace

Conditions load_conditions(const std::string& path, const Chamber& chamber) {
  ConditionRows rows(chamber);
  if (!path.empty()) read_csv(path, columns, std::ref(rows));
  return std::move(rows).finish(path);
}

Conditions parse_conditions(std::string_view text, const std::string& name, const Chamber& chamber) {
  ConditionRows rows(chamber);
  parse_csv(text, name, columns, std::ref(rows));
  return std::move(rows).finish(name);
}

std::string conditions_csv(const Conditions& conditions) {
  std::string text = "condition,layer,wire,value\n";
  for (const auto& [name, wires] :
       {std::pair("noisy", &conditions.noisy), std::pair("dead", &conditions.dead)})
    for (auto first = wires->begin(), last = first; first != wires->end(); first = ++last) {
      while (last + 1 != wires->end() && last[1] == *last + 1 && layer_of(last[1]) == layer_of(*last)) ++last;
      text += fmt::format("{},{},{}{},\n", name, layer_of(*first), number_of(*first),
                          first == last ? "" : fmt::format("..{}", number_of(*last)));
    }
  const Conditions none;
  if (conditions.tdc_min != none.tdc_min) text += fmt::format("tdc_min,,,{}\n", conditions.tdc_min);
  if (conditions.tdc_max != none.tdc_max) text += fmt::format("tdc_max,,,{}\n", conditions.tdc_max);
  if (conditions.prescale != none.prescale) text += fmt::format("prescale,,,{}\n", conditions.prescale);
  return text;
}

}  // namespace mdctrig
