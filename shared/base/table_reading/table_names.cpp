// Matches the requested columns to a table's column names.
#include <fmt/ranges.h>

#include <algorithm>

#include <cctype>

#include "mdctrig/io/text.hpp"
#include "mdctrig/table_reading/table.hpp"

namespace mdctrig {
namespace {

/// The collection that a ROOT branch or a nested column belongs to: "mdc." for "mdc.wire".
std::string_view collection_of(std::string_view name) { return name.substr(0, name.find_last_of("./") + 1); }

std::vector<std::size_t> named(std::span<const std::string> names, std::string_view wanted,
                               bool in_any_collection) {
  const std::string normal = normal_name(wanted);
  std::vector<std::size_t> found;
  for (std::size_t at = 0; at < names.size() && !normal.empty(); ++at) {
    const std::string name = normal_name(names[at]);
    if (name.substr(in_any_collection ? collection_of(name).size() : 0) == normal) found.push_back(at);
  }
  return found;
}

/// A name without its underscores, unit and plural ending, so that "z_min_mm" and "Zmin" compare equal.
std::string stem_of(std::string_view name) {
  std::string stem = normal_name(name);
  std::erase(stem, '_');
  for (const std::string_view ending : {"mm", "s"})
    if (stem.ends_with(ending)) stem.resize(stem.size() - ending.size());
  return stem;
}

}  // namespace

std::string normal_name(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of("# "), name.size()));
  std::string normal(name.substr(0, name.find_last_not_of(' ') + 1));
  for (char& c : normal) c = c == ' ' || c == '-' ? '_' : std::tolower(static_cast<unsigned char>(c));
  return normal;
}

std::string missing_columns(std::span<const std::string> names, std::span<const TableColumn> columns) {
  std::vector<std::string> missing;
  for (const TableColumn& column : columns) {
    if (column.required && named(names, column.name, false).empty() &&
        named(names, column.name, true).empty())
      missing.emplace_back(column.name);
  }
  return fmt::format("{}", fmt::join(missing, ", "));
}

std::vector<std::optional<std::size_t>> find_columns(std::span<const std::string> names,
                                                     std::span<const TableColumn> columns,
                                                     std::string_view table) {
  std::vector<std::optional<std::size_t>> places;
  for (const TableColumn& column : columns) {
    std::vector<std::size_t> found;
    if (const auto neighbour = column.beside ? places.at(*column.beside) : std::nullopt;
        neighbour && !column.required && !column.name.empty())
      found = named(names, std::string(collection_of(names[*neighbour])).append(column.name), false);
    if (found.empty()) found = named(names, column.name, false);
    if (found.empty() && column.required) found = named(names, column.name, true);
    if (found.size() > 1)
      throw Error("{}: two columns are named {}: {} and {}", table, column.name, printable(names[found[0]]),
                  printable(names[found[1]]));
    if (found.empty() && column.refuses_near_name && !column.name.empty())
      if (const auto near = std::ranges::find(names, stem_of(column.name), stem_of); near != names.end())
        throw Error(
            "{}: the column {} would be ignored; name it {} if it means that, and otherwise rename it", table,
            printable(*near), column.name);
    places.push_back(found.empty() ? std::nullopt : std::optional(found.front()));
  }
  return places;
}

}  // namespace mdctrig
