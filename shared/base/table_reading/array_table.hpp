// A table that is held as arrays: a data frame, a dictionary, or the branches of a ROOT tree.
#pragma once

#include "mdctrig/table_reading/table.hpp"

namespace mdctrig {

/// A view of one column. It has a value for each entry, unless `counts` or `padded_length` makes it lists.
struct ArrayColumn {
  std::string name;  ///< In full, such as "mdc.wire".
  /// NaN is a missing value. Text is read as the cells of a CSV are.
  ArrayValues values;
  /// The length of each entry's list. The lists lie back to back in `values`.
  std::optional<std::span<const std::int64_t>> counts = std::nullopt;
  /// Or each entry has an array of this length, of which ArrayTable::count says how much is not padding.
  std::size_t padded_length = 0;
  /// If not empty, says for each of `values` whether it is missing.
  std::span<const bool> missing = {};
};

struct ArrayTable {
  std::string name;  ///< For messages.
  std::vector<ArrayColumn> columns;
  std::string count = {};  ///< The column, if any, with the number of rows in each entry.
  /// The arrays stay as they are until whoever reads them is gone, so that it need not copy them.
  bool outlives_reader = false;
};

/// A row is an entry or, where the entries hold lists, an item of those.
void read_arrays(const ArrayTable& table, const std::vector<TableColumn>& columns, const BlockVisitor& visit);

/// Which of `names` reading these columns needs, so that no other has to be loaded. Throws as reading would.
std::vector<std::optional<std::size_t>> find_arrays(std::span<const std::string> names,
                                                    std::span<const TableColumn> columns,
                                                    std::string_view table);

}  // namespace mdctrig
