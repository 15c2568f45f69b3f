#include <filesystem>
#include <map>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/io/csv.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

/// A table without lengths gets wires that span polar angles of 20° to 160°.
constexpr double cot_20_degrees = 2.7474774194546225;

std::map<int, Layer> read_layers(const std::string& path) {
  enum : std::size_t { layer, superlayer, wires, radius, phi0, stereo, z_min, z_max };
  std::map<int, Layer> layers;
  const auto add = [&](const CsvRow& row) {
    if (row.has(z_min) != row.has(z_max)) row.fail("give both z_min_mm and z_max_mm, or neither");
    const double reach = row.real(radius) * cot_20_degrees;
    const Layer values{
        .superlayer = static_cast<int>(row.integer(superlayer, 0, max_superlayers - 1)),
        .wires = static_cast<int>(row.integer(wires, window_columns, max_wires)),
        .radius_mm = row.real(radius),
        .phi0_rad = row.real(phi0),
        .stereo_rad = row.real(stereo),
        .z_min_mm = row.has(z_min) ? row.real(z_min) : -reach,
        .z_max_mm = row.has(z_max) ? row.real(z_max) : reach,
    };
    if (!layers.emplace(row.integer(layer, 0, max_layers - 1), values).second) row.fail(layer, "comes twice");
  };
  read_csv(path,
           {{"layer"},
            {"superlayer"},
            {"wires"},
            {"radius_mm"},
            {"phi0_rad"},
            {"stereo_rad"},
            {"z_min_mm", false},
            {"z_max_mm", false}},
           add);
  return layers;
}

}  // namespace

Chamber load_chamber(const std::string& path) {
  if (path.empty()) return stcf_chamber();
  std::vector<Layer> layers;
  for (const auto& [index, layer] : read_layers(path)) {
    if (index != std::ssize(layers))
      throw Error("{}: layer {} is missing; layers count from 0, without gaps", path, layers.size());
    layers.push_back(layer);
  }
  // Tables tend to be called geometry.csv, so the folder is part of the name.
  const std::filesystem::path file(path);
  try {
    return {file.parent_path().filename() / file.filename(), std::move(layers)};
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

}  // namespace mdctrig
