// The files that a Recorder appends to.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mdctrig/recording/csv_journal.hpp"

namespace mdctrig {

/// Why a frame cannot be stored.
struct Objection {
  std::string reason;
  /// True if the reason concerns one event of this frame. False if it applies to all frames of the same kind.
  bool to_an_event = false;
};

/// One output file. Each `open_` function below first repairs a write that a killed receiver left unfinished,
/// and reports that in `notes`. Any other damage throws an Error and leaves the file unchanged.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Returns the reason why the file cannot take this frame, if there is one. Also sets `repeated` for each
  /// event that the file already has.
  virtual std::optional<Objection> objection(const Frame& frame, std::vector<bool>& repeated) = 0;
  /// Queues a frame to which no sink has objected. The frame must stay in memory until `commit`.
  virtual void add(const Frame& frame, const std::vector<bool>& repeated) = 0;
  /// Writes the queued frames to disk.
  virtual void commit() = 0;
  /// Notes that the receiver's other files have committed too.
  virtual void checkpoint() {}
  /// Makes the last commit final if `keep` is true, and otherwise undoes it.
  virtual void settle(bool keep) = 0;
  /// At an orderly end, makes sure that the file is there and can be read.
  virtual void finish() = 0;
};

/// Calls `stored` for each frame that the file already has.
std::unique_ptr<Sink> open_frame_sink(const std::string& path, const AppendOptions& options,
                                      const FrameVisitor& stored, std::vector<std::string>& notes);
std::unique_ptr<Sink> open_hit_csv_sink(const std::string& path, const AppendOptions& options,
                                        const FrameVisitor& stored, std::vector<std::string>& notes);
/// If the event file is `lacking` a frame of the last write, trims the CSV from that frame's rows on.
std::unique_ptr<Sink> open_result_csv_sink(Table table, const std::string& path, const AppendOptions& options,
                                           const FramePredicate& lacking, std::vector<std::string>& notes);

}  // namespace mdctrig
