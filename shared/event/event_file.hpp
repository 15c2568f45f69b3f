// Event files, told apart by extension: `.hits` holds frames back to back, `.csv` a hit a row.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"
#include "mdctrig/event/frame_file.hpp"
#include "mdctrig/event/hit_layout.hpp"
#include "mdctrig/event/number_set.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig {

struct ArrayTable;
class HitTable;

enum class EventFormat { hits, csv };
/// Throws for any other extension.
EventFormat event_format(const std::string& path);

/// What a program is going to make of events, and what its user has said about them.
struct ReadOptions {
  /// Refuses the trigger's output, but for events that went on whole.
  bool needs_raw = true;
  /// Refuses a negative track, unless there are `background_tracks`.
  bool reads_truth = false;
  /// The values of `track` that mean background, which become 0. A track 0 that is not among them becomes
  /// `renumbered_track_0`.
  std::vector<std::int32_t> background_tracks = {};
  /// The chamber that the user named. Without one, a table must look like STCF's if it is to pass for it.
  std::optional<Chamber> named_chamber = std::nullopt;
  TableOptions table = {};
  /// If set, damage in a `.hits` file is skipped, and this gets a line on what is missing.
  std::function<void(const std::string&)> salvage = {};

  const Chamber& chamber() const { return named_chamber ? *named_chamber : stcf_chamber(); }
};
inline constexpr std::int32_t renumbered_track_0 = INT32_MAX;
/// The FrameHeader::decision of filtered events from a CSV, which does not record it.
inline constexpr std::uint64_t unknown_decision = UINT64_MAX;

/// Reads whole, checked frames, under the rules that keep a file from being taken for what it is not.
/// Anything else is an Error that says what and where. A `.hits` file streams; a table is read at once.
class EventReader {
 public:
  /// The events must be of `chamber`.
  EventReader(const std::string& path, const Chamber& chamber, ReadOptions options = {});
  EventReader(const ArrayTable& table, const Chamber& chamber, ReadOptions options = {});
  /// A table is of `options.chamber()`. A `.hits` file says what it is of, unless a chamber is named.
  EventReader(const std::string& path, ReadOptions options);
  /// Takes whatever frames a `.hits` file has.
  explicit EventReader(const std::string& path);
  EventReader(EventReader&&) noexcept;
  ~EventReader();

  /// Appends the next frame to `buffer`. False at the end.
  bool read(Bytes& buffer);
  /// The next frame, valid until the next call.
  std::optional<Frame> next();

 private:
  void open();
  bool chamber_is_named() const;
  void check_named_chamber() const;
  bool read_stored(Bytes& buffer);
  void skip_damage(FrameFault fault);

  std::string name_;
  ReadOptions options_;
  std::optional<Chamber> chamber_;
  std::optional<FrameFile> file_;
  std::unique_ptr<HitTable> table_;
  std::uint64_t table_decision_ = 0;
  std::optional<std::pair<std::int64_t, std::uint64_t>> last_event_;  ///< Its run and number.
  Bytes current_;
};

/// Applies the rules of ReadOptions on what events mean to one sealed frame, which it may change. EventReader
/// does this itself. Errors name `source`.
void apply_read_rules(std::span<std::byte> frame, const ReadOptions& options, const std::string& source);

/// Writes frames to a new file, which takes the place of `path` on `commit`. It refuses what would not read
/// back as it was written.
class EventWriter {
 public:
  explicit EventWriter(const std::string& path);
  void write(const Frame& frame);
  void commit();

  /// How many of the events a CSV has no row for, since they have no hits.
  std::uint64_t events_without_rows() const { return events_without_rows_; }

 private:
  void write_rows(const Frame& frame);

  EventFormat format_;
  AtomicFile file_;
  std::optional<FrameHeader> first_;
  NumberSet events_;
  std::uint64_t events_without_rows_ = 0;
  std::uint64_t size_ = 0;
  bool marked_ = false;
  std::string text_;
};

}  // namespace mdctrig
