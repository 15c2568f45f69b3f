// The drift relation as rows of a conditions table.
#pragma once

#include <optional>
#include <vector>

#include "mdctrig/chain/condition_rows.hpp"
#include "mdctrig/chamber/drift_relation.hpp"

namespace mdctrig::condition_rows {

/// Gathers a relation from a table's rows.
class DriftRows {
 public:
  explicit DriftRows(const Chamber& chamber) : layers_(chamber.layers().size()) {}

  /// Whether a row of this condition is part of the relation.
  static bool takes(std::string_view name);
  void add(const TableRow& row);
  /// Empty if no row was added. Throws, naming the table, if the rows leave a part of the relation open.
  std::optional<DriftRelation> finish(const std::string& table) const;

 private:
  struct LayerRows {
    std::optional<double> tdc_zero;
    std::optional<std::vector<DriftPoint>> curve;
  };

  bool any_ = false;
  std::optional<double> tdc_per_ns_;
  std::optional<double> error_mm_;
  std::vector<LayerRows> layers_;
};

std::vector<Cells> drift_rows(const DriftRelation& relation);

}  // namespace mdctrig::condition_rows
