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
  /// If so, it is about one of the frame's events. If not, it holds for all frames of the same kind.
  bool to_an_event = false;
};

/// One file. Each `open_` function first makes it whole after a kill, and says so in `notes`; any other flaw
/// is an Error, and the file stays as it is.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Why the file cannot take this frame, or nothing. Marks the events that it has already in `repeated`.
  virtual std::optional<Objection> objection(const Frame& frame, std::vector<bool>& repeated) = 0;
  /// Takes a frame to which no file has an objection. It must stay in memory until `commit`.
  virtual void add(const Frame& frame, const std::vector<bool>& repeated) = 0;
  /// Puts what was added on the disk.
  virtual void commit() = 0;
  /// Notes that the receiver's other files have committed too.
  virtual void checkpoint() {}
  /// Makes the last commit final, or takes it back.
  virtual void settle(bool keep) = 0;
  /// At an orderly end, makes sure that the file is there and can be read.
  virtual void finish() = 0;
};

/// `stored` is shown each frame that the file has already.
std::unique_ptr<Sink> open_frame_sink(const std::string& path, const AppendOptions& options,
                                      const FrameVisitor& stored, std::vector<std::string>& notes);
std::unique_ptr<Sink> open_hit_csv_sink(const std::string& path, const AppendOptions& options,
                                        const FrameVisitor& stored, std::vector<std::string>& notes);
/// Takes back the rows of the last write from the first frame on that the event file is `lacking`.
std::unique_ptr<Sink> open_result_csv_sink(Table table, const std::string& path, const AppendOptions& options,
                                           const FramePredicate& lacking, std::vector<std::string>& notes);

}  // namespace mdctrig
