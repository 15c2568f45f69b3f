#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/chain/drift_rows.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/table_reading/csv.hpp"

namespace mdctrig::condition_rows {
namespace {

const std::vector<TableColumn> columns{{"condition"},
                                       {"layer", false},
                                       {"wire", false},
                                       {.name = "value", .required = false, .may_be_left_off = true}};

class ConditionRows {
 public:
  explicit ConditionRows(const Chamber& chamber) : chamber_(chamber), drift_(chamber) {}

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
    else if (name == "field")
      set_field(row);
    else if (DriftRows::takes(name))
      drift_.add(row);
    else
      row.fail(condition,
               "is none of noisy, dead, tdc_min, tdc_max, prescale, field, drift_tdc_per_ns, drift_tdc_zero, "
               "drift_curve "
               "and drift_error_mm");
  }

  Conditions finish(const std::string& name) && {
    if (conditions_.tdc_min > conditions_.tdc_max)
      throw Error("{}: tdc_min is above tdc_max, which drops every hit", name);
    for (const auto& [named, dead] : is_dead_) (dead ? conditions_.dead : conditions_.noisy).push_back(named);
    conditions_.drift = drift_.finish(name);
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
    require_whole_chamber(row);
    if (!settings_.insert(&setting).second) row.fail(condition, "comes twice");
    setting = row.integer(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  }

  void set_field(const TableRow& row) {
    require_whole_chamber(row);
    if (conditions_.field_tesla) row.fail(condition, "comes twice");
    conditions_.field_tesla = row.real(value);
    if (std::abs(*conditions_.field_tesla) > max_field_tesla)
      row.fail(value, fmt::format("is outside -{0} to {0} tesla", max_field_tesla));
  }

  const Chamber& chamber_;
  DriftRows drift_;
  Conditions conditions_;
  std::map<Wire, bool> is_dead_;
  std::set<const void*> settings_;
};

std::vector<Cells> rows_of(const Conditions& conditions) {
  std::vector<Cells> rows;
  const auto follows = [](Wire a, Wire b) { return b == a + 1 && layer_of(a) == layer_of(b); };
  for (const auto& [name, wires] :
       {std::pair("noisy", &conditions.noisy), std::pair("dead", &conditions.dead)})
    for (const auto range : *wires | std::views::chunk_by(follows))
      rows.push_back({name, std::to_string(layer_of(range.front())),
                      range_cell(number_of(range.front()), number_of(range.back()))});
  const Conditions none;
  if (conditions.tdc_min != none.tdc_min)
    rows.push_back({"tdc_min", "", "", std::to_string(conditions.tdc_min)});
  if (conditions.tdc_max != none.tdc_max)
    rows.push_back({"tdc_max", "", "", std::to_string(conditions.tdc_max)});
  if (conditions.prescale != none.prescale)
    rows.push_back({"prescale", "", "", std::to_string(conditions.prescale)});
  if (conditions.field_tesla) rows.push_back({"field", "", "", real_cell(*conditions.field_tesla)});
  if (conditions.drift) rows.append_range(drift_rows(*conditions.drift));
  return rows;
}

/// What `all` says and `known` does not.
Conditions beyond(const Conditions& all, const Conditions& known) {
  Conditions rest;
  std::ranges::set_difference(all.noisy, known.noisy, std::back_inserter(rest.noisy));
  std::ranges::set_difference(all.dead, known.dead, std::back_inserter(rest.dead));
  if (all.tdc_min != known.tdc_min) rest.tdc_min = all.tdc_min;
  if (all.tdc_max != known.tdc_max) rest.tdc_max = all.tdc_max;
  if (all.prescale != known.prescale) rest.prescale = all.prescale;
  if (all.field_tesla != known.field_tesla) rest.field_tesla = all.field_tesla;
  if (all.drift != known.drift) rest.drift = all.drift;
  return rest;
}

/// Takes a row's lines off `text`, with their endings. A cell in quotation marks can hold several.
std::string_view take_lines(std::string_view& text, bool as_row) {
  const std::string_view all = text;
  const auto taken = [&] { return all.substr(0, all.size() - text.size()); };
  take_line(text);
  while (as_row && !text.empty() && std::ranges::count(taken(), '"') % 2 != 0) take_line(text);
  return taken();
}

}  // namespace
}  // namespace mdctrig::condition_rows

namespace mdctrig {

Conditions load_conditions(const std::string& path, const Chamber& chamber) {
  using namespace condition_rows;
  ConditionRows rows(chamber);
  if (!path.empty()) read_csv(path, columns, std::ref(rows));
  return std::move(rows).finish(path);
}

Conditions parse_conditions(std::string_view text, const std::string& name, const Chamber& chamber) {
  using namespace condition_rows;
  ConditionRows rows(chamber);
  parse_csv(text, name, columns, std::ref(rows));
  return std::move(rows).finish(name);
}

std::string conditions_csv(const Conditions& conditions) {
  std::string text = "condition,layer,wire,value\n";
  for (const auto& cells : condition_rows::rows_of(conditions))
    text += fmt::format("{}\n", fmt::join(cells, ","));
  return text;
}

std::string edit_conditions(std::string_view text, const std::string& name, const Chamber& chamber,
                            const Conditions& wanted) {
  using namespace condition_rows;
  // The rows of a drift relation stay or go together.
  const bool same_drift = parse_conditions(text, name, chamber).drift == wanted.drift;
  const auto still_holds = [&](const TableRow& row) {
    if (DriftRows::takes(normal_name(row.text(condition)))) return same_drift;
    ConditionRows alone(chamber);
    alone(row);
    return beyond(std::move(alone).finish(name), wanted) == Conditions();
  };
  ConditionRows kept(chamber);
  std::map<std::size_t, bool> holds;  // By the line that a row starts on.
  CsvShape shape = parse_csv(text, name, columns, [&](const TableRow& row) {
    holds[row.line()] = still_holds(row);
    if (holds[row.line()]) kept(row);
  });

  std::string edited;
  const std::string_view ending = text.contains("\r\n") ? "\r\n" : "\n";
  for (std::size_t line = 1; !text.empty();) {
    const auto row = holds.find(line);
    std::string_view lines = take_lines(text, row != holds.end());
    if (row == holds.end() || row->second) edited += lines;
    for (; !lines.empty(); ++line) take_line(lines);
  }
  for (const Cells& cells : rows_of(beyond(wanted, std::move(kept).finish(name)))) {
    std::vector<std::string_view> placed(shape.width);
    for (const auto& [cell, place, column] : std::views::zip(cells, shape.places, columns)) {
      if (cell.empty()) continue;
      if (!place) throw Error("{} has no column {}, which its new rows need; add one", name, column.name);
      placed[*place] = cell;
    }
    if (!ends_line(edited.back())) edited += ending;
    edited += fmt::format("{}{}", fmt::join(placed, std::string_view(&shape.separator, 1)), ending);
  }
  return edited;
}

}  // namespace mdctrig
