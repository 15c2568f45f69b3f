// How a table holds hits, where that differs from the columns that docs/formats.md lists.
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
  /// By our name, the table's: {"wire", "cell"}. An empty one leaves an optional column out. Naming "channel"
  /// takes wires that are numbered through all layers, in place of "layer" and "wire".
  std::map<std::string, std::string> columns;
  /// A column that packs layer and wire, with its fields as DD4hep gives them:
  /// "cellID=system:5,layer:11,cell:16". `columns` then names fields for "layer" and "wire", or "channel".
  std::string bit_field;
  std::set<std::string> count_from_1;  ///< Of "superlayer", "layer", "wire" and "channel".
  /// By hit column, a factor. An integer column is then rounded to the nearest.
  std::map<std::string, double> scales;

  bool operator==(const TableOptions&) const = default;
};

/// The columns to ask a table for, and how its rows give hits.
class HitLayout {
 public:
  /// The first of `columns()`. The optional hit columns follow from `first_hit_column`, in their order.
  enum : std::size_t { event, run, flags, decision, wire, layer, superlayer, first_hit_column };

  /// Throws an Error that names an option that makes no sense. Both arguments must outlive it.
  HitLayout(const TableOptions& options, const Chamber& chamber);
  HitLayout(const HitLayout&) = delete;

  const std::vector<TableColumn>& columns() const { return columns_; }
  std::optional<double> scale(std::size_t column) const { return scales_[column]; }

  /// Gives each row its wire, which may be one that the chamber lacks.
  void read_wires(TableBlock& rows, Wire* out);

 private:
  struct Field {
    int shift;
    int width;
    std::int64_t of(std::uint64_t bits) const {
      return static_cast<std::int64_t>(bits << (64 - shift - width) >> (64 - width));
    }
  };
  /// The superlayer, the layer, or the wire or channel.
  struct Part {
    std::string name;
    int origin = 0;
    Field field{};
  };

  /// The ways in which a table's layers and superlayers may be counted, as bits, the likeliest lowest.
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
  unsigned countings_ = ~0U;  ///< Those that fit all rows so far.
  /// Whether layers were taken to count within their superlayer, once a row has come for which that matters.
  std::optional<bool> counted_within_;
  std::vector<Wire> wires_by_channel_;
  std::optional<Field> system_;  ///< The field that tells DD4hep's detectors apart.
  std::optional<std::int64_t> first_system_;
};

}  // namespace mdctrig
