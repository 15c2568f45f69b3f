#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/frame_builder.hpp"

namespace mdctrig {

/// Recorded background: the events of a file in order, over and over.
class Overlay {
 public:
  /// Throws if the file has no event.
  Overlay(std::string path, Chamber chamber);

  /// Appends the next event's hits, but for those labelled as signal. Throws for a wire that the chamber
  /// lacks.
  void next(std::vector<Hit>& hits);

 private:
  void read_block();

  std::string path_;
  Chamber chamber_;
  std::optional<EventReader> reader_;
  bool whole_file_ = false;  ///< The block holds it all, and is never read again.
  Bytes block_;
  std::size_t offset_ = 0;  ///< Of the current frame in the block.
  std::size_t event_ = 0;
};

}  // namespace mdctrig
