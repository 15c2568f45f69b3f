#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

struct RecorderOptions {
  std::string events;    ///< A `.hits` or `.csv` file, or empty.
  std::string segments;  ///< A `.csv` file, or empty.
  bool sync = false;     ///< Wait for the disk, not just the kernel.
};

/// Appends a stream of frames to files that may hold what an earlier run acknowledged, and so are never
/// replaced.
class Recorder {
 public:
  /// Shows `stored` the header of each frame that a `.hits` file has already, and trims a last frame whose
  /// writing was cut short. Any other flaw is an Error, and the file stays as it is.
  Recorder(const RecorderOptions& options, const std::function<void(const FrameHeader&)>& stored);
  /// Removes the files that it made and never wrote to, unless `finish` was called.
  ~Recorder();

  /// What a user should know about the files as they were found.
  const std::vector<std::string>& notes() const { return notes_; }
  /// Once this returns, the frames survive this process. If it throws, the files are as they were before.
  /// The frames must lie back to back in memory.
  void append(std::span<const Frame> frames);
  /// Gives a CSV that is still empty its header.
  void finish();

 private:
  class Tail;
  void append_hit_csv(std::span<const Frame> frames);
  void append_segment_csv(std::span<const Frame> frames);

  std::unique_ptr<Tail> events_;
  std::unique_ptr<Tail> segments_;
  bool events_as_csv_ = false;
  std::string hit_header_;  ///< Empty until the CSV has one.
  std::string text_;
  std::vector<std::string> notes_;
};

}  // namespace mdctrig
