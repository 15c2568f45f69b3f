#pragma once

#include <optional>

#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/recording/sink.hpp"

namespace mdctrig {

struct RecorderOptions {
  std::string events;  ///< A `.hits` or `.csv` file, or empty.
  ResultPaths results = {};
  AppendOptions appending = {};
  /// A `.hits` file for the frames that `add` turns down, where no sender would hear of them. Made when
  /// needed.
  std::string rejected = {};
};

/// Appends a stream of frames to files that may hold what an earlier run acknowledged, and so are never
/// replaced. Files that it made and never wrote to go with it, unless `finish` was called.
class Recorder {
 public:
  /// Shows `stored` the identity of each frame that the event file has already, and trims a last write that
  /// was cut short. Any other flaw is an Error, and the file stays as it is.
  Recorder(const RecorderOptions& options, const FrameVisitor& stored);

  /// What a user should know about the files as they were found.
  const std::vector<std::string>& notes() const { return notes_; }
  /// Takes a frame for the next commit, until which it must stay in memory. If the files could not be read
  /// back with it, this returns why instead.
  std::optional<Objection> add(const Frame& frame);
  /// Writes all that was added, and waits for the disk once. If it throws, the files are as they were before,
  /// and the Recorder is of no further use.
  void commit();
  /// Gives a CSV that is still empty its header.
  void finish();

  /// The events that were left out, since a hit CSV had their very rows.
  std::uint64_t repeated_events() const { return repeated_events_; }
  /// Those that it has no row for, since they have no hits.
  std::uint64_t events_without_rows() const { return events_without_rows_; }

 private:
  std::optional<Objection> objection(const Frame& frame);

  RecorderOptions options_;
  bool events_as_csv_ = false;
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::unique_ptr<Sink> rejected_;
  std::optional<std::uint64_t> chamber_;
  bool has_pending_ = false;
  std::vector<bool> repeated_;
  std::uint64_t repeated_events_ = 0;
  std::uint64_t events_without_rows_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace mdctrig
