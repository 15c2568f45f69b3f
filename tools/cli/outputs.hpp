#pragma once

#include <filesystem>
#include <optional>

#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/flags.hpp"

namespace mdctrig::cli {

struct OutputPaths {
  std::string events;
  std::string segments;

  void add_options(CLI::App& command) {
    add_file_flag(command, "-o,--output", events, "The .hits or .csv file to write")->required();
    add_file_flag(command, "--segments", segments, "Also write the segments to this CSV");
  }
};

inline bool same_file(const std::string& a, const std::string& b) {
  using namespace std::filesystem;
  return weakly_canonical(absolute(a)) == weakly_canonical(absolute(b));
}

/// An event file and perhaps a segment CSV, which replace what was there only when both are whole.
class Outputs {
 public:
  explicit Outputs(const OutputPaths& paths) : events_(paths.events) {
    if (paths.segments.empty()) return;
    if (!has_extension(paths.segments, ".csv"))
      throw Error("{}: a segment file's name must end in .csv", paths.segments);
    if (same_file(paths.events, paths.segments)) throw Error("-o and --segments both name {}", paths.events);
    segments_.emplace(paths.segments).write(segment_csv_header);
  }

  void write(const Frame& frame) {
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
  EventWriter events_;
  std::optional<AtomicFile> segments_;
  std::string text_;
};

}  // namespace mdctrig::cli
