#include <filesystem>
#include <map>
#include <ranges>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/table_reading/csv.hpp"

namespace mdctrig {
namespace {

/// A table without lengths gets wires that span polar angles of 20° to 160°.
constexpr double cot_20_degrees = 2.7474774194546225;

std::map<int, Layer> read_layers(const std::string& path, int first) {
  enum : std::size_t { layer, superlayer, wires, radius, phi0, stereo, z_min, z_max };
  std::map<int, Layer> layers;
  const auto add = [&](const TableRow& row) {
    if (row.has(z_min) != row.has(z_max)) row.fail("give both z_min_mm and z_max_mm, or neither");
    const double reach = row.real(radius) * cot_20_degrees;
    const Layer values{
        .superlayer = static_cast<int>(row.integer(superlayer, 0, max_superlayers - 1 + first)),
        .wires = static_cast<int>(row.integer(wires, window_columns, max_wires)),
        .radius_mm = row.real(radius),
        .phi0_rad = row.real(phi0),
        .stereo_rad = row.real(stereo),
        .z_min_mm = row.has(z_min) ? row.real(z_min) : -reach,
        .z_max_mm = row.has(z_max) ? row.real(z_max) : reach,
    };
    if (!layers.emplace(row.integer(layer, first, max_layers - 1 + first) - first, values).second)
      row.fail(layer, "comes twice");
  };
  read_csv(path,
           {{"layer"},
            {"superlayer"},
            {"wires"},
            {"radius_mm"},
            {"phi0_rad"},
            {"stereo_rad"},
            {.name = "z_min_mm", .required = false, .refuses_near_name = true},
            {.name = "z_max_mm", .required = false, .refuses_near_name = true}},
           add);
  return layers;
}

}  // namespace

Chamber load_chamber(const std::string& path, int first_layer) {
  if (path.empty() || normal_name(path) == "stcf") return stcf_chamber();
  std::vector<Layer> layers;
  for (const auto& [index, layer] : read_layers(path, first_layer)) {
    if (index != std::ssize(layers))
      throw Error("{}: layer {} is missing; layers count from {}, without gaps{}", path,
                  layers.size() + first_layer, first_layer,
                  index == 1 && first_layer == 0 ? ", unless --geometry-from-1 is given" : "");
    layers.push_back(layer);
  }
  // Superlayers may count from 0 or from 1. The first layer shows which, since it is in the first superlayer.
  if (first_layer == 1 && !layers.empty() && layers.front().superlayer == 1)
    for (Layer& layer : layers) --layer.superlayer;
  // Tables tend to be called geometry.csv, so the folder is part of the name.
  const std::filesystem::path file(path);
  try {
    return {(file.parent_path().filename() / file.filename()).string(), std::move(layers)};
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

std::string geometry_csv(const Chamber& chamber) {
  std::string text = "layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad,z_min_mm,z_max_mm\n";
  for (const auto [index, layer] : std::views::enumerate(chamber.layers()))
    text += fmt::format("{},{},{},{},{},{},{},{}\n", index, layer.superlayer, layer.wires, layer.radius_mm,
                        layer.phi0_rad, layer.stereo_rad, layer.z_min_mm, layer.z_max_mm);
  return text;
}

}  // namespace mdctrig
