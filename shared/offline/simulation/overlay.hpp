#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/frame_builder.hpp"

namespace mdctrig {

/// Recorded background. It reads the events of a file in order, a fixed number at a time, and starts again at
/// the end of the file.
///
/// Every pass over the file makes the same sets of events, and leaves out the last events if they do not fill
/// a set. So two simulated events share either all of their background or none, and the trainer can keep a
/// background on one side of its split.
class Overlay {
 public:
  /// Throws if the file has no event.
  Overlay(std::string path, Chamber chamber, int events_at_a_time,
          ReadOptions reading = {.reads_truth = true});

  /// The measured columns that the file has.
  std::uint16_t columns() const { return columns_; }

  /// Replaces `hits` with the hits of the next set of events, except those labelled as signal. Throws for a
  /// wire that the chamber lacks, and if the file has too few events for a set.
  void next(std::vector<Hit>& hits);

 private:
  /// Returns false if it had to start again at the top of the file.
  bool read_block();
  void append_event(std::vector<Hit>& hits);

  std::string path_;
  Chamber chamber_;
  int events_at_a_time_;
  ReadOptions reading_;
  std::uint16_t columns_ = 0;
  std::optional<EventReader> reader_;
  bool whole_file_ = false;  ///< Whether the block holds the whole file, which is then never read again.
  Bytes block_;
  std::size_t offset_ = 0;  ///< Of the current frame in the block.
  std::size_t event_ = 0;
};

}  // namespace mdctrig
