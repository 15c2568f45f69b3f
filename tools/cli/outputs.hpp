#pragma once

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/options/flags.hpp"

namespace mdctrig::cli {

/// Adds a flag for each result table, such as --segments. `verb` appears in the flag's help text.
inline void add_result_flags(CLI::App& command, ResultPaths& paths, std::string_view verb) {
  for (const TableInfo& table : result_tables)
    add_output_flag(command, fmt::format("--{}", table.name), paths[table.table],
                    fmt::format("Also {} the {} to this CSV", verb, table.name));
  add_output_flag(command, "--event-table", paths[Table::events],
                  fmt::format("Also {} each event's flags and outcome to this CSV", verb));
}

struct OutputPaths {
  std::string events;
  ResultPaths results;

  void add_options(CLI::App& command) {
    add_output_flag(command, "-o,--output", events, "The .hits or .csv file to write")->required();
    add_result_flags(command, results, "write");
  }
};

/// Prints the line of a summary that counts the events absent from a CSV because they have no hits.
inline void print_events_without_rows(std::uint64_t events) {
  if (events > 0)
    fmt::print("{} events have no hits, and so no rows in the CSV; a .hits file would hold them\n", events);
}

/// Writes a CSV, or prints it if `path` is empty. Returns whether a file was written.
inline bool write_table(const std::string& path, std::string_view text) {
  if (path.empty()) {
    fmt::print("{}", text);
    return false;
  }
  if (!has_extension(path, ".csv")) throw Error("{}: the name must end in .csv", path);
  AtomicFile file(path);
  file.write(text);
  file.commit();
  return true;
}

}  // namespace mdctrig::cli
