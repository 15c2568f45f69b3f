#include "bindings.hpp"
#include "mdctrig/chamber/wire_position.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/library/library_file.hpp"

namespace mdctrig::python {
namespace {

using LayerRow = std::tuple<int, int, double, double, double, double, double>;

Chamber make_chamber(std::string_view name, const std::vector<LayerRow>& rows) {
  std::vector<Layer> layers;
  layers.reserve(rows.size());
  for (const auto& [superlayer, wires, radius, phi0, stereo, z_min, z_max] : rows)
    layers.push_back({superlayer, wires, radius, phi0, stereo, z_min, z_max});
  return {name, std::move(layers)};
}

std::vector<LayerRow> layer_rows(const Chamber& chamber) {
  std::vector<LayerRow> rows;
  for (const auto& [superlayer, wires, radius, phi0, stereo, z_min, z_max] : chamber.layers())
    rows.emplace_back(superlayer, wires, radius, phi0, stereo, z_min, z_max);
  return rows;
}

std::vector<std::tuple<int, int, int>> superlayer_rows(const Chamber& chamber) {
  std::vector<std::tuple<int, int, int>> rows;
  for (const auto& [first_layer, layers, columns] : chamber.superlayers())
    rows.emplace_back(first_layer, layers, columns);
  return rows;
}

/// Returns arrays of x and y for these wires at the given z. A z of NaN stands for the wire's midpoint.
nb::tuple positions(const Chamber& chamber, const Array<std::int64_t>& layers,
                    const Array<std::int64_t>& numbers, const Array<double>& z_mm) {
  if (numbers.size() != layers.size() || z_mm.size() != layers.size())
    throw Error("the arrays differ in length");
  std::vector<double> x(layers.size());
  std::vector<double> y(layers.size());
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const std::int64_t layer = layers(i);
    const std::int64_t number = numbers(i);
    if (layer < 0 || layer >= std::ssize(chamber.layers()) || number < 0 ||
        number >= chamber.layers()[layer].wires)
      throw Error("{} has no wire {} in layer {}", chamber.describe(), number, layer);
    const Position position = wire_position(chamber, make_wire(layer, number),
                                            std::isnan(z_mm(i)) ? std::nullopt : std::optional(z_mm(i)));
    x[i] = position.x_mm;
    y[i] = position.y_mm;
  }
  return nb::make_tuple(array_of(std::move(x)), array_of(std::move(y)));
}

}  // namespace

void bind_chamber(nb::module_& module) {
  nb::class_<Chamber>(module, "Chamber")
      .def_prop_ro("name", &Chamber::name)
      .def_prop_ro("id", &Chamber::id)
      .def("describe", &Chamber::describe)
      .def("layers", layer_rows)
      .def("superlayers", superlayer_rows)
      .def("positions", positions);
  module.def("make_chamber", make_chamber);
  module.def("load_chamber", [](const Path& path, int first) { return load_chamber(path, first); });
  module.def("library_chamber", [](const Path& path) -> Chamber { return load_library(path).chamber(); });
}

}  // namespace mdctrig::python
