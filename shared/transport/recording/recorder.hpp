#pragma once

#include <optional>

#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/recording/sink.hpp"

namespace mdctrig {

struct RecorderOptions {
  std::string events;  ///< A `.hits` or `.csv` file, or empty.
  ResultPaths results = {};
  AppendOptions appending = {};
  /// A `.hits` file for the frames that `add` refuses, for links that cannot report a rejection to the
  /// sender. The file is created when first needed.
  std::string rejected = {};
};

/// Appends a stream of frames to files. The files may hold frames that an earlier receiver acknowledged, so
/// they are never replaced. The destructor removes files that the Recorder created but never wrote to, unless
/// `finish` was called.
class Recorder {
 public:
  /// Opens the files and trims an interrupted last write. Calls `stored` with the identity of each frame that
  /// the event file already has. Any other damage throws an Error and leaves the file unchanged.
  Recorder(const RecorderOptions& options, const FrameVisitor& stored);

  /// Messages for the user about the state in which the files were found.
  const std::vector<std::string>& notes() const { return notes_; }
  /// Queues a frame, which must stay in memory until the next `commit`. If the files would not read back
  /// correctly with this frame, returns the reason instead.
  std::optional<Objection> add(const Frame& frame);
  /// Writes all queued frames, and waits for the disk once for the whole group. If this throws, the files are
  /// as they were before, and the Recorder must not be used again.
  void commit();
  /// Writes the header to any CSV that is still empty.
  void finish();

  /// The number of events that were skipped because the hit CSV already had identical rows for them.
  std::uint64_t repeated_events() const { return repeated_events_; }
  /// The number of events that are absent from the hit CSV because they have no hits.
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
