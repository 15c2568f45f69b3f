#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "mdctrig/event/event_summary.hpp"
#include "mdctrig/event/read_flags.hpp"
#include "mdctrig/event/selection.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/library/library_file.hpp"

namespace mdctrig::cli {
namespace {

using Json = nlohmann::ordered_json;

struct InfoOptions {
  std::string input;
  ReadOptions reading{.needs_raw = false};
  bool json = false;
};

std::string hexadecimal(std::uint64_t hash) { return fmt::format("{:016x}", hash); }
std::string decision_name(std::uint64_t hash) {
  return hash == unknown_decision ? "unknown" : hexadecimal(hash);
}

Json column_list(std::uint16_t content) {
  Json names = Json::array();
  for (const HitColumnInfo& column : hit_column_infos)
    if (content & column.bit) names.push_back(column.name);
  return names;
}

void print_json(const Json& json) {
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

Json as_json(const EventSummary& summary, const Chamber& known) {
  const bool is_known = summary.chambers == std::set{known.id()};
  Json json{
      {"kind", "events"},
      {"runs", Json::array()},
      {"columns", column_list(summary.rows.content)},
      {"chamber",
       summary.chambers.empty() ? Json() : Json(is_known ? known.name() : summary.describe_chamber(known))},
      {"decisions", Json::array()},
      {"signal_hits", summary.signal_hits},
      {"frames", summary.frames},
      {"filtered_events", summary.filtered_events},
      {"segments_only", (summary.rows.content & content::hits_omitted) != 0},
      {"partial_columns", column_list(summary.rows.content & ~summary.content_of_all)},
      {"by_run", Json::array()},
      {"by_decision", Json::object()},
      {"by_flag", Json::object()}};
  for (const TableInfo& table : table_infos) json[table.name] = summary.rows[table.table];
  for (const auto& [number, run] : summary.runs) {
    json["runs"].push_back(number);
    json["by_run"].push_back(
        {{"run", number}, {"events", run.events}, {"lowest", run.lowest}, {"highest", run.highest}});
  }
  for (const auto& [decision, events] : summary.events_by_decision) {
    json["decisions"].push_back(decision_name(decision));
    json["by_decision"][decision_name(decision)] = events;
  }
  for (const auto& [bit, events] : summary.events_by_flag) json["by_flag"][flag_name(bit)] = events;
  return json;
}

/// Names the shipped library that made a decision, if there is one. Without conditions, a decision's hash
/// equals the library's hash.
std::string shipped_library_of(std::uint64_t decision) {
  std::vector<std::string_view> names;
  for (const std::string_view name : shipped_names)
    if (load_library(std::string(name)).hash() == decision) names.push_back(name);
  return names.empty() ? "" : fmt::format(" ({}, without conditions)", fmt::join(names, " or "));
}

void print_text(const EventSummary& summary, const Chamber& known) {
  fmt::print("{}\n", summary.describe_totals());
  if (summary.events() == 0) return;
  fmt::print("chamber {}\n", summary.describe_chamber(known));
  const std::string columns = hit_column_names(summary.content_of_all);
  const std::string partial = hit_column_names(summary.rows.content & ~summary.content_of_all);
  fmt::print("columns: {}{}\n", columns.empty() ? "wires alone" : columns,
             partial.empty() ? "" : "; some events also have " + partial);
  for (const auto& [number, run] : summary.runs)
    fmt::print("run {}: {} events, from {} to {}\n", number, run.events, run.lowest, run.highest);
  for (const auto& [bit, events] : summary.events_by_flag)
    fmt::print("flag {}: {} events\n", flag_name(bit), events);
  std::uint64_t undecided = summary.events();
  for (const auto& [decision, events] : summary.events_by_decision) {
    fmt::print("decision {}{}: {} events\n", decision_name(decision), shipped_library_of(decision), events);
    undecided -= events;
  }
  if (undecided > 0) fmt::print("no decision recorded: {} events\n", undecided);
  if (summary.rows.content & content::hits_omitted)
    fmt::print("{} only: just the events that went on whole have hits\n",
               result_table_names(summary.rows.content));
}

void describe_events(const InfoOptions& options) {
  EventSummary summary;
  for (EventReader reader(options.input, options.reading); const auto frame = reader.next();)
    summary.add(*frame);
  if (options.json)
    print_json(as_json(summary, options.reading.chamber()));
  else
    print_text(summary, options.reading.chamber());
}

void describe_library(const InfoOptions& options) {
  options.reading.refuse_table_options("a library");
  const Library library = load_library(options.input);
  const std::uint16_t columns = library.columns();
  if (options.json) {
    return print_json({{"kind", "library"},
                       {"events", 0},
                       {"runs", Json::array()},
                       {"columns", column_list(columns)},
                       {"chamber", library.chamber().name()},
                       {"decisions", Json::array({hexadecimal(library.hash())})},
                       {"templates", library.templates().size()},
                       {"notes", library.provenance()}});
  }
  fmt::print("library of {}\nchamber {}\ncolumns: {}\ndecision {} (without conditions)\n", library.describe(),
             library.chamber().describe(), columns == 0 ? "wires alone" : hit_column_names(columns),
             hexadecimal(library.hash()));
  for (const auto& [key, value] : library.provenance())
    fmt::print("{}: {}\n", printable(key), printable(value));
}

}  // namespace

void add_info(CLI::App& app) {
  const auto options = std::make_shared<InfoOptions>();
  CLI::App& command = *app.add_subcommand("info", "Say what is in an event file or a library");
  add_file_flag(command, "file", options->input, "A .hits, .csv or .tpl file, or a shipped library's name")
      ->required();
  command.add_flag("--json", options->json, "Print it as JSON");
  add_read_flags(command, options->reading);
  command.callback([options] {
    const bool is_library = has_extension(options->input, ".tpl") || shipped_blob(options->input);
    (is_library ? describe_library : describe_events)(*options);
  });
}

}  // namespace mdctrig::cli
