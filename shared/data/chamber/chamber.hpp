#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mdctrig/chamber/wire.hpp"

namespace mdctrig {

/// One row of the geometry table. Wire w has its midpoint at azimuth phi0_rad + 2πw / wires.
struct Layer {
  std::int32_t superlayer;
  std::int32_t wires;
  double radius_mm;
  double phi0_rad;
  double stereo_rad;
  double z_min_mm;
  double z_max_mm;
};

/// A group of adjacent layers, laid out in rows and columns. Its rows are its layers, innermost first.
struct Superlayer {
  int first_layer;
  int rows;
  int columns;
  bool operator==(const Superlayer&) const = default;
};

/// A wire's row and column in its superlayer. No two wires share a cell.
struct Cell {
  int superlayer;
  int row;
  int column;
};

class Chamber {
 public:
  /// Throws an Error that names the first layer that is impossible or past a limit.
  Chamber(std::string_view name, std::vector<Layer> layers);

  const std::string& name() const { return name_; }
  std::span<const Layer> layers() const { return layers_; }
  std::span<const Superlayer> superlayers() const { return superlayers_; }
  int wire_count() const;
  int window_count() const;

  /// A hash of the number of wires in each layer. Frames identify their chamber by it.
  std::uint64_t id() const { return id_; }
  /// A hash of which wire is in which cell, which is all that template matching needs to know of the chamber.
  std::uint64_t grid_hash() const { return grid_hash_; }
  /// For summaries: "STCF (48 layers, 11520 wires)".
  std::string describe() const;

  bool has(Wire wire) const {
    return layer_of(wire) < std::ssize(layers_) && number_of(wire) < layers_[layer_of(wire)].wires;
  }
  /// The cell of a wire that the chamber has.
  Cell cell(Wire wire) const {
    const int superlayer = layers_[layer_of(wire)].superlayer;
    return {superlayer, layer_of(wire) - superlayers_[superlayer].first_layer, columns_[wire]};
  }
  /// The wire in a cell, whose column wraps around. A layer with fewer wires than columns has empty cells.
  std::optional<Wire> wire_at(Cell cell) const;
  /// Calls `visit(cell)` for each cell of a segment's mask, row by row. The window must be the chamber's.
  template <class Visit>
  void for_each_cell(Window window, Mask cells, Visit visit) const {
    const int columns = superlayers_[superlayer_of(window)].columns;
    for (; cells != 0; cells &= cells - 1) {
      const int bit = std::countr_zero(cells);
      const int column = column_of(window) + bit % window_columns;
      visit(Cell{superlayer_of(window), bit / window_columns, column < columns ? column : column - columns});
    }
  }
  /// The azimuth of a wire's midpoint.
  double azimuth(Wire wire) const;

 private:
  std::string name_;
  std::vector<Layer> layers_;
  std::vector<Superlayer> superlayers_;
  std::vector<std::uint16_t> columns_;  ///< Each wire's column, indexed by Wire.
  std::vector<std::int16_t> numbers_;   ///< Wire numbers by 1024 × layer + column; -1 in an empty cell.
  std::uint64_t id_;
  std::uint64_t grid_hash_;
};

/// The STCF main drift chamber.
const Chamber& stcf_chamber();
/// Whether a chamber has STCF's geometry, whatever its name.
bool is_stcf(const Chamber& chamber);

/// Reads a geometry table whose layers count from `first_layer`. An empty path, or "stcf", means STCF.
Chamber load_chamber(const std::string& path, int first_layer = 0);
/// The geometry table that `load_chamber` reads back as exactly this chamber.
std::string geometry_csv(const Chamber& chamber);

}  // namespace mdctrig
