#include "mdctrig/filter/conditions.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/io/csv.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

bool Conditions::changes_hits() const {
  const Conditions none;
  return !noisy.empty() || !dead.empty() || tdc_min != none.tdc_min || tdc_max != none.tdc_max;
}

bool Conditions::passes_through(std::int64_t run, std::uint64_t event) const {
  // A hash, because event numbers that come in strides would all share a remainder.
  const std::array name{static_cast<std::uint64_t>(run), event};
  return prescale != 0 && mdctrig::hash(std::as_bytes(std::span(name))) % prescale == 0;
}

std::uint64_t Conditions::hash() const {
  std::vector<std::int64_t> values{tdc_min, tdc_max, prescale, std::ssize(noisy)};
  values.insert(values.end(), noisy.begin(), noisy.end());
  values.insert(values.end(), dead.begin(), dead.end());
  return mdctrig::hash(std::as_bytes(std::span(values)));
}

std::string Conditions::describe() const {
  const Conditions none;
  std::string text = fmt::format("{} noisy and {} dead wires", noisy.size(), dead.size());
  if (tdc_min != none.tdc_min) text += fmt::format(", tdc from {}", tdc_min);
  if (tdc_max != none.tdc_max) text += fmt::format(", tdc up to {}", tdc_max);
  if (prescale != 0) text += fmt::format(", 1 event in {} unfiltered", prescale);
  return text;
}

Conditions load_conditions(const std::string& path, const Chamber& chamber) {
  Conditions conditions;
  if (path.empty()) return conditions;

  enum : std::size_t { condition, layer, wire, value };
  std::map<Wire, bool> is_dead;
  std::vector<std::string> settings;
  const auto add_wire = [&](const CsvRow& row, bool dead) {
    if (!row.text(value).empty()) row.fail(value, "has no meaning for a wire");
    const int in_layer = row.integer(layer, 0, std::ssize(chamber.layers()) - 1);
    const Wire named = make_wire(in_layer, row.integer(wire, 0, chamber.layers()[in_layer].wires - 1));
    if (is_dead.emplace(named, dead).first->second != dead) row.fail(wire, "is both noisy and dead");
  };
  const auto set = [&]<class T>(const CsvRow& row, const std::string& name, T& setting) {
    if (!row.text(layer).empty() || !row.text(wire).empty())
      row.fail(condition, "holds for the whole chamber: leave layer and wire empty, and give a value");
    if (std::ranges::count(settings, name) != 0) row.fail(condition, "comes twice");
    settings.push_back(name);
    setting = row.integer(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  };
  read_csv(path,
           {{"condition"},
            {"layer", false},
            {"wire", false},
            {.name = "value", .required = false, .may_be_left_off = true}},
           [&](const CsvRow& row) {
             std::string name(row.text(condition));
             for (char& c : name) c = std::tolower(static_cast<unsigned char>(c));
             if (name == "noisy" || name == "dead")
               add_wire(row, name == "dead");
             else if (name == "tdc_min")
               set(row, name, conditions.tdc_min);
             else if (name == "tdc_max")
               set(row, name, conditions.tdc_max);
             else if (name == "prescale")
               set(row, name, conditions.prescale);
             else
               row.fail(condition, "is none of noisy, dead, tdc_min, tdc_max and prescale");
           });

  if (conditions.tdc_min > conditions.tdc_max)
    throw Error("{}: tdc_min is above tdc_max, which drops every hit", path);
  for (const auto& [named, dead] : is_dead) (dead ? conditions.dead : conditions.noisy).push_back(named);
  return conditions;
}

}  // namespace mdctrig
