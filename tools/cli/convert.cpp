#include <bitset>
#include <map>

#include "commands.hpp"
#include "options.hpp"
#include "outputs.hpp"

namespace mdctrig::cli {
namespace {

struct ConvertOptions {
  std::vector<std::string> inputs;
  std::string geometry;
  bool wires_only = false;
  OutputPaths outputs;
};

/// Delivery is at least once, so the files of two consumers may both hold a frame.
class SeenFrames {
 public:
  bool is_repeat(const FrameHeader& header) {
    if (header.source == 0) return false;
    auto seen = blocks_[{header.source, header.sequence / block}][header.sequence % block];
    const bool before = seen;
    seen = true;
    return before;
  }

 private:
  static constexpr std::size_t block = 1024;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::bitset<block>> blocks_;
};

Frame without_hit_columns(const Frame& frame, Bytes& storage) {
  FrameHeader header = frame.header;
  header.content &= ~content::hit_columns;
  storage.clear();
  FrameDraft draft(header, storage);
  for_each_column(
      header, [](std::size_t length, auto from, auto to) { std::copy_n(from.begin(), length, to.begin()); },
      frame, draft);
  draft.seal();
  return view_frame(storage);
}

void convert(const ConvertOptions& options) {
  const Chamber chamber = load_chamber(options.geometry);
  Outputs outputs(options.outputs);
  SeenFrames seen;
  Bytes stripped;
  std::optional<std::uint64_t> chamber_id;
  std::uint64_t events = 0, hits = 0, repeats = 0, empty = 0;

  for (const std::string& path : options.inputs) {
    const bool any_chamber = options.geometry.empty() && event_format(path) == EventFormat::hits;
    for (auto reader = any_chamber ? EventReader(path) : EventReader(path, chamber);
         const auto frame = reader.next();) {
      if (chamber_id.value_or(frame->header.chamber) != frame->header.chamber)
        throw Error("{} has events of another chamber than those before them", path);
      chamber_id = frame->header.chamber;
      if (!options.outputs.segments.empty() && !frame->has(content::segments))
        throw Error("{} has no segments to write; `mdctrig match` finds them", path);
      if (seen.is_repeat(frame->header)) {
        repeats += frame->header.events;
        continue;
      }
      outputs.write(options.wires_only ? without_hit_columns(*frame, stripped) : *frame);
      events += frame->header.events;
      hits += frame->header.hits;
      for (std::size_t event = 0; event < frame->header.events; ++event)
        empty += frame->wires_of(event).empty() ? 1 : 0;
    }
  }
  outputs.commit();

  fmt::print("chamber {}\n{} events, {} hits\n",
             chamber_id.value_or(chamber.id()) == chamber.id() ? chamber.describe()
                                                               : fmt::format("{:016x}", *chamber_id),
             events, hits);
  if (repeats > 0) fmt::print("{} repeated events dropped\n", repeats);
  if (empty > 0 && event_format(options.outputs.events) == EventFormat::csv)
    fmt::print("{} events have no hits, and so no rows\n", empty);
}

}  // namespace

void add_convert(CLI::App& app) {
  const auto options = std::make_shared<ConvertOptions>();
  CLI::App& command =
      *app.add_subcommand("convert", "Convert and join event files, dropping frames delivered twice");
  add_file_flag(command, "inputs", options->inputs, ".hits or .csv files")->required();
  options->outputs.add_options(command);
  add_geometry_option(command, options->geometry);
  command.add_flag("--wires-only", options->wires_only,
                   "Leave out " + hit_column_names(content::hit_columns));
  command.callback([options] { convert(*options); });
}

}  // namespace mdctrig::cli
