#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/chamber/drift_relation.hpp"

namespace mdctrig {

/// The state of the running detector, kept apart from the library so that retraining leaves it alone.
struct Conditions {
  std::vector<Wire> noisy;  ///< Sorted. Their hits are dropped.
  std::vector<Wire> dead;   ///< Sorted. One counts as hit if two of its neighbours are, and is never output.
  std::int32_t tdc_min = std::numeric_limits<std::int32_t>::min();  ///< Inclusive.
  std::int32_t tdc_max = std::numeric_limits<std::int32_t>::max();  ///< Inclusive.
  std::uint32_t prescale = 0;  ///< One event in this many goes on unfiltered; 0 for none.
  // Only the tracker reads these two.
  std::optional<double> field_tesla = std::nullopt;
  std::optional<DriftRelation> drift = std::nullopt;

  bool operator==(const Conditions&) const = default;
  bool has_time_window() const { return tdc_min != Conditions().tdc_min || tdc_max != Conditions().tdc_max; }
  void remove_time_window() {
    tdc_min = Conditions().tdc_min;
    tdc_max = Conditions().tdc_max;
  }
  bool in_time(std::int32_t tdc) const { return tdc_min <= tdc && tdc <= tdc_max; }
  /// Whether the wire is noisy or dead.
  bool masks(Wire wire) const;
  /// Indexed by Window: the cells that are dead wires. Empty if there is none.
  std::vector<Mask> dead_cells_by_window(const Chamber& chamber) const;
  /// Depends on nothing but its arguments, so that a replay agrees.
  bool passes_through(std::int64_t run, std::uint64_t event) const;
  /// For figures and pictures, which are to show what the chain decides on every event.
  Conditions without_prescale() const {
    Conditions all_filtered = *this;
    all_filtered.prescale = 0;
    return all_filtered;
  }
  /// Whether some condition changes which hits go on.
  bool affect_hits() const { return !noisy.empty() || !dead.empty() || has_time_window() || prescale != 0; }
  /// Covers the conditions that change which hits go on.
  std::uint64_t hash() const;
  std::string describe() const;
};

inline constexpr double max_field_tesla = 10;
inline constexpr std::size_t max_conditions_bytes = 16 << 20;

/// Reads a conditions table. An empty path means none.
Conditions load_conditions(const std::string& path, const Chamber& chamber);
/// The same for a file that has been read already, and is called `name` in messages.
Conditions parse_conditions(std::string_view text, const std::string& name, const Chamber& chamber);
/// A table that loads as these conditions.
std::string conditions_csv(const Conditions& conditions);
/// Changes a table so that it loads as `wanted`. Its comments, its other columns and the rows that still hold
/// stay as they are written.
std::string edit_conditions(std::string_view text, const std::string& name, const Chamber& chamber,
                            const Conditions& wanted);

}  // namespace mdctrig
