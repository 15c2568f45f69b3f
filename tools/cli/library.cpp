#include <bit>
#include <filesystem>
#include <ranges>

#include "commands.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/library/library_file.hpp"
#include "mdctrig/library/redundancy.hpp"
#include "options.hpp"
#include "outputs.hpp"

namespace mdctrig::cli {
namespace {

struct LibraryOptions {
  std::string input;
  std::vector<std::string> inputs;
  std::optional<Chamber> chamber;
  std::string output;
  bool allow_blind_layers = false;
  bool merged_segments = false;
  bool templates_only = false;
  bool draw = false;
};

void print_summary(const Library& library) {
  fmt::print("chamber {}; library of {}\n", library.chamber().describe(), library.describe());
}

void store(const Library& library, const LibraryOptions& options) {
  if (!options.allow_blind_layers) library.refuse_blind_layers();
  save_library(library, options.output);
  print_summary(library);
}

void import_csv(const LibraryOptions& options) {
  const Provenance provenance{{"method", "import"},
                              {"file", std::filesystem::path(options.input).filename()}};
  store({options.chamber.value_or(stcf_chamber()), read_template_csv(options.input), provenance,
         options.merged_segments ? Segmenting::merged : Segmenting::by_window},
        options);
}

void export_csv(const LibraryOptions& options) {
  const Library library = load_library(options.input);
  if (has_extension(options.output, ".tpl")) {
    save_library(library, options.output);
    return print_summary(library);
  }
  if (write_table(options.output, template_csv(library.templates()))) print_summary(library);
  if (library.network() != nullptr)
    fmt::print(stderr, "mdctrig: the table has the templates only, and not the library's network\n");
  if (library.segmenting() == Segmenting::merged)
    fmt::print(
        stderr,
        "mdctrig: the library has merged segments; to keep them, import the table with --merged-segments\n");
}

void merge(const LibraryOptions& options) {
  const Chamber chamber = load_library(options.inputs.front()).chamber();
  std::vector<Template> all;
  Provenance provenance{{"method", "merge"}};
  Segmenting segmenting = Segmenting::by_window;
  for (int part = 0; const std::string& path : options.inputs) {
    const Library library = load_library(path);
    if (library.chamber().grid_hash() != chamber.grid_hash())
      throw Error("{} is for the chamber {}, not {}", path, library.chamber().describe(), chamber.describe());
    if (library.network() != nullptr && !options.templates_only)
      throw Error(
          "{} has a network, which was trained for its own templates; --templates-only merges without it",
          path);
    if (library.segmenting() == Segmenting::merged) segmenting = Segmenting::merged;
    all.append_range(library.templates());
    provenance[fmt::format("part{}", ++part)] = library.describe();
    for (const auto& [key, value] : library.provenance())
      provenance[fmt::format("part{}.{}", part, key)] = value;
  }
  const Library merged(chamber, without_redundant(all), provenance, segmenting);
  store(merged, options);
  fmt::print("{} repeated or redundant templates dropped\n", all.size() - merged.templates().size());
}

void draw(const Template& one, int rows) {
  for (int row = rows - 1; row >= 0; --row) {
    std::string line = " ";
    for (int column = 0; column < window_columns; ++column) {
      const bool triggers = (one.trigger & cell_bit(row, column)) != 0;
      const bool recovers = (one.recovery & cell_bit(row, column)) != 0;
      line += {' ', ".o!#"[2 * triggers + recovers]};
    }
    fmt::print("{}\n", line);
  }
}

void show(const LibraryOptions& options) {
  const Library library = load_library(options.input);
  print_summary(library);
  for (const auto& [key, value] : library.provenance())
    fmt::print("{}: {}\n", printable(key), printable(value));
  if (const auto blind = library.blind_layers(); !blind.empty()) {
    fmt::print("blind layers:");
    for (const int layer : blind) fmt::print(" {}", layer);
    fmt::print("\n");
  }
  if (!options.draw) return;
  fmt::print(
      "\n# trigger and recovery, ! trigger only, o recovery only; the innermost layer is at the bottom\n");
  const int rows = std::ranges::max(library.chamber().superlayers(), {}, &Superlayer::rows).rows;
  for (const auto [index, one] : std::views::enumerate(library.templates())) {
    fmt::print(
        "\ntemplate {}{}\n", index,
        one.superlayers == all_superlayers ? "" : fmt::format(", superlayers 0x{:x}", one.superlayers));
    draw(one, std::max<int>(rows, (std::bit_width(one.trigger) + window_columns - 1) / window_columns));
  }
}

}  // namespace

void add_library(CLI::App& app) {
  const auto options = std::make_shared<LibraryOptions>();
  CLI::App& library = *app.add_subcommand("library", "Import, export, show, merge and tune libraries");
  library.require_subcommand(1);
  const auto add = [&](const char* name, const char* help,
                       void (*action)(const LibraryOptions&)) -> CLI::App& {
    return *library.add_subcommand(name, help)->callback([options, action] { action(*options); });
  };
  const auto reads_blob = [&](CLI::App& command) {
    add_file_flag(command, "library", options->input, "A .tpl library (default: the shipped one)");
  };
  const auto writes_blob = [&](CLI::App& command) {
    add_output_flag(command, "-o,--output", options->output, "The .tpl library to write")->required();
    command.add_flag("--allow-blind-layers", options->allow_blind_layers,
                     "Accept a library that can keep no hit in some layer");
  };

  CLI::App& importing = add("import", "Make a library from a CSV of templates", import_csv);
  add_file_flag(importing, "csv", options->input, "Columns: trigger,recovery[,superlayers]")->required();
  add_geometry_flag(importing, options->chamber);
  importing.add_flag("--merged-segments", options->merged_segments,
                     "One segment for each run of kept hits, not for each window that fires");
  writes_blob(importing);

  CLI::App& exporting = add("export", "Write a library's templates as CSV, or all of it as .tpl", export_csv);
  reads_blob(exporting);
  add_output_flag(exporting, "-o,--output", options->output,
                  "The .csv or .tpl file to write (default: standard output)");

  CLI::App& showing = add("show", "Say what a library is for and how it was made", show);
  reads_blob(showing);
  showing.add_flag("--draw", options->draw, "Also draw each template");

  CLI::App& merging = add("merge", "Join libraries of one chamber, dropping redundant templates", merge);
  add_file_flag(merging, "libraries", options->inputs, ".tpl libraries")->required();
  merging.add_flag("--templates-only", options->templates_only, "Leave out their networks");
  writes_blob(merging);

  add_library_tune(library);
}

}  // namespace mdctrig::cli
