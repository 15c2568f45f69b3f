// Describes a hit table whose columns differ from the standard ones in docs/formats.md.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/hit_columns.hpp"
#include "mdctrig/io/bytes.hpp"
#include "mdctrig/table_reading/table.hpp"

namespace mdctrig {

struct TableOptions {
  /// Maps our column names to the table's, as in {"wire", "cell"}. An empty name ignores an optional column.
  /// The key "channel" replaces "layer" and "wire" with one number that counts through all layers.
  std::map<std::string, std::string> columns;
  /// A column that packs layer and wire, with its fields as DD4hep gives them:
  /// "cellID=system:5,layer:11,cell:16". `columns` then names fields for "layer" and "wire", or "channel".
  std::string bit_field;
  std::set<std::string> count_from_1;  ///< Any of "superlayer", "layer", "wire" and "channel".
  /// A factor for each named hit column. Scaled values of an integer column are rounded to the nearest.
  std::map<std::string, double> scales;

  bool operator==(const TableOptions&) const = default;
};

/// The columns to ask a table for, and how its rows give hits.
class HitLayout {
 public:
  /// Indices into `columns()`. The optional hit columns follow from `first_hit_column`, in their usual order.
  enum : std::size_t { event, run, flags, decision, wire, layer, superlayer, first_hit_column };

  /// Throws an Error that names any invalid option. Both arguments must outlive the layout.
  HitLayout(const TableOptions& options, const Chamber& chamber);
  HitLayout(const HitLayout&) = delete;

  const std::vector<TableColumn>& columns() const { return columns_; }
  std::optional<double> scale(std::size_t column) const { return scales_[column]; }

  /// Writes each row's wire to `out`. The wires are not checked against the chamber.
  void read_wires(TableBlock& rows, Wire* out);

 private:
  struct Field {
    int shift;
    int width;
    std::int64_t of(std::uint64_t bits) const {
      return static_cast<std::int64_t>(bits << (64 - shift - width) >> (64 - width));
    }
  };
  /// One part of a wire's address: the superlayer, the layer, or the wire or channel.
  struct Part {
    std::string name;
    int origin = 0;
    Field field{};
  };

  /// The ways in which a table may number its layers and superlayers. Each is a bit, the likeliest first.
  enum Counting : unsigned {
    through_chamber = 1,
    within_superlayer = 2,
    through_with_superlayers_from_1 = 4
  };

  void read_layers_and_wires(TableBlock& rows, Wire* out);
  void read_superlayers(TableBlock& rows);
  unsigned countings_that_fit(int layer, int named_superlayer) const;
  void count_layers_through_chamber(TableBlock& rows, Wire* wires);
  void take_bit_field(std::string_view description);
  Wire decode(const TableRow& row);
  int number_of_part(const TableRow& row, std::uint64_t bits, const Part& part, int limit) const;

  const Chamber& chamber_;
  std::vector<TableColumn> columns_;
  std::vector<std::optional<double>> scales_;
  Part superlayer_;
  Part layer_;
  Part wire_;
  bool by_channel_;
  bool packed_;
  Buffer<std::uint16_t> layers_;
  Buffer<std::uint16_t> superlayers_;
  unsigned countings_ = ~0U;  ///< The Counting bits that fit all rows so far.
  /// Whether layers count within their superlayer. Unset until a row past the first superlayer decides it.
  std::optional<bool> counted_within_;
  std::vector<Wire> wires_by_channel_;
  std::optional<Field> system_;  ///< The field that tells DD4hep's detectors apart.
  std::optional<std::int64_t> first_system_;
};

}  // namespace mdctrig
