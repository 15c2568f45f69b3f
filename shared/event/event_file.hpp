// Event files, told apart by extension: `.hits` holds frames back to back, `.csv` a hit a row.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig {

enum class EventFormat { hits, csv };
/// Throws for any other extension.
EventFormat event_format(const std::string& path);

/// Reads whole, checked frames. Anything else in the file is an Error that says what and where.
class EventReader {
 public:
  /// A `.hits` file streams, and must be of `chamber`. A CSV is read at once, as hits of `chamber`.
  EventReader(const std::string& path, const Chamber& chamber);
  /// Takes a `.hits` file of any chamber.
  explicit EventReader(const std::string& path);

  /// Appends the next frame to `buffer`. False at the end.
  bool read(Bytes& buffer);
  /// The next frame, valid until the next call.
  std::optional<Frame> next();

 private:
  bool read_stored(Bytes& buffer);

  std::optional<File> file_;
  std::optional<Chamber> chamber_;
  Bytes parsed_;  ///< All the frames of a CSV.
  Bytes current_;
  std::uint64_t offset_ = 0;
};

/// Writes frames to a new file, which takes the place of `path` on `commit`.
class EventWriter {
 public:
  explicit EventWriter(const std::string& path);
  void write(const Frame& frame);
  void commit();

 private:
  EventFormat format_;
  AtomicFile file_;
  std::optional<std::uint16_t> csv_columns_;
  std::string text_;
};

}  // namespace mdctrig
