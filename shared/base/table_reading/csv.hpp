#pragma once

#include "mdctrig/table_reading/table.hpp"

namespace mdctrig {

/// How a CSV lays out its rows.
struct CsvShape {
  char separator = ',';
  std::size_t width = 0;
  std::vector<std::optional<std::size_t>> places;  ///< For each requested column, its position in a row.
};

/// Calls `visit` for each data row of a table as people and spreadsheets save it: see docs/formats.md.
void read_csv(const std::string& path, const std::vector<TableColumn>& columns, const RowVisitor& visit);
/// As `read_csv`, but calls `visit` with a block of rows at a time.
void read_csv_blocks(const std::string& path, const std::vector<TableColumn>& columns,
                     const BlockVisitor& visit);
/// As `read_csv`, for a file that has been read already, and is called `name` in messages.
CsvShape parse_csv(std::string_view text, const std::string& name, const std::vector<TableColumn>& columns,
                   const RowVisitor& visit);

}  // namespace mdctrig
