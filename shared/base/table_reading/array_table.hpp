// A table that is held as arrays: a data frame, a dictionary, or the branches of a ROOT tree.
#pragma once

#include "mdctrig/table_reading/table.hpp"

namespace mdctrig {

/// A view of one column. Each entry is a single value, or a list if `counts` or `padded_length` is set.
struct ArrayColumn {
  std::string name;  ///< In full, such as "mdc.wire".
  /// NaN means a missing value. Strings are parsed like the cells of a CSV.
  ArrayValues values;
  /// The length of each entry's list. The lists lie back to back in `values`.
  std::optional<std::span<const std::int64_t>> counts = std::nullopt;
  /// Instead of `counts`: each entry is an array of this length, and ArrayTable::count says how many of its
  /// values are real and not padding.
  std::size_t padded_length = 0;
  /// If not empty, says for each of `values` whether it is missing.
  std::span<const bool> missing = {};
};

struct ArrayTable {
  std::string name;  ///< For messages.
  std::vector<ArrayColumn> columns;
  std::string count = {};  ///< The column, if any, with the number of rows in each entry.
  /// Promises that the arrays stay valid and unchanged while their reader exists, so that it need not copy
  /// them.
  bool outlives_reader = false;
};

/// Calls `visit` for each block of rows. A row is an entry or, if the entries hold lists, one item of a list.
void read_arrays(const ArrayTable& table, const std::vector<TableColumn>& columns, const BlockVisitor& visit);

/// Finds each of `columns` among `names`, so that the caller can load only those arrays. Throws the same
/// errors about names as `read_arrays`.
std::vector<std::optional<std::size_t>> find_arrays(std::span<const std::string> names,
                                                    std::span<const TableColumn> columns,
                                                    std::string_view table);

}  // namespace mdctrig
