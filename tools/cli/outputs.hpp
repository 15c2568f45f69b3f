#pragma once

#include <optional>

#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/options/flags.hpp"

namespace mdctrig::cli {

struct OutputPaths {
  std::string events;
  std::string segments;

  void add_options(CLI::App& command) {
    add_output_flag(command, "-o,--output", events, "The .hits or .csv file to write")->required();
    add_output_flag(command, "--segments", segments, "Also write the segments to this CSV");
  }
};

/// The part of a summary that says which events a CSV lacks.
inline void print_events_without_rows(std::uint64_t events) {
  if (events > 0)
    fmt::print("{} events have no hits, and so no rows in the CSV; a .hits file would hold them\n", events);
}

/// Writes a CSV, or prints it if `path` is empty. Returns whether it wrote.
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

/// An event file and perhaps a segment CSV, which replace what was there only when both are whole.
class Outputs {
 public:
  explicit Outputs(const OutputPaths& paths) : paths_(paths), events_(paths.events) {
    if (paths.segments.empty()) return;
    require_segment_csv(paths.segments);
    segments_.emplace(paths.segments).write(segment_csv_header);
  }

  std::uint64_t events_without_rows() const { return events_.events_without_rows(); }

  void write(const Frame& frame) {
    if (frame.has(content::hits_omitted) && frame.is_filtered() && !segments_ &&
        event_format(paths_.events) == EventFormat::csv)
      throw Error("cannot write {}: the events have segments only, which need --segments or a .hits file",
                  paths_.events);
    events_.write(frame);
    if (!segments_) return;
    text_.clear();
    append_segment_rows(frame, text_);
    segments_->write(text_);
  }

  void commit() {
    if (segments_) segments_->flush();
    events_.commit();
    if (segments_) segments_->commit();
  }

 private:
  OutputPaths paths_;
  EventWriter events_;
  std::optional<AtomicFile> segments_;
  std::string text_;
};

}  // namespace mdctrig::cli
