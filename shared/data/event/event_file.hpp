// Reads and writes event files. The extension gives the format: a `.hits` file holds frames back to back, and
// a `.csv` file has one row for each hit.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/event/frame.hpp"
#include "mdctrig/event/frame_file.hpp"
#include "mdctrig/event/hit_layout.hpp"
#include "mdctrig/event/number_set.hpp"
#include "mdctrig/event/track_labels.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig {

struct ArrayTable;
class HitTable;

enum class EventFormat { hits, csv };
/// Throws for any other extension.
EventFormat event_format(const std::string& path);

/// How to read events: what the program needs from them, and the user's command-line options about them.
struct ReadOptions {
  /// Refuses the trigger's output, except for frames in which every event was forwarded with all its hits.
  bool needs_raw = true;
  /// Treats the trigger's output as raw events (--as-raw). `needs_raw` then refuses nothing.
  bool as_raw = false;
  /// Skips the check by `refuse_unsuited` that the events suit the library, as the daemon does (--as-daemon).
  bool as_daemon = false;
  /// Set by programs that use truth labels. Refuses a file in which track 0 may not mean background, unless
  /// `background_tracks` says which track numbers do.
  bool reads_truth = false;
  std::optional<BackgroundTracks> background_tracks = std::nullopt;
  /// The chamber that the user gave with --geometry. Without it, a hit table is taken to be from STCF, but
  /// only if its hits look like STCF's.
  std::optional<Chamber> named_chamber = std::nullopt;
  TableOptions table = {};
  /// If set, damaged parts of a `.hits` file are skipped, and this function receives a line of text that says
  /// which events are missing.
  std::function<void(const std::string&)> salvage = {};

  const Chamber& chamber() const { return named_chamber ? *named_chamber : stcf_chamber(); }
  /// Throws if there are options for tables, which would have no effect on `input`.
  void refuse_table_options(std::string_view input) const;
  /// The options for `path`, which is one of the inputs `paths`. If some inputs are CSV files, the table
  /// options apply to those files only.
  ReadOptions for_one_of(std::span<const std::string> paths, const std::string& path) const;
};

/// Reads complete, validated frames and applies the rules of ReadOptions. Bad input throws an Error that says
/// what is wrong and where. A `.hits` file is streamed; a hit table is read all at once.
class EventReader {
 public:
  /// The events must be of `chamber`.
  EventReader(const std::string& path, const Chamber& chamber, ReadOptions options = {});
  EventReader(const ArrayTable& table, const Chamber& chamber, ReadOptions options = {});
  /// A hit table is read with `options.chamber()`. A `.hits` file may be from any chamber, unless the options
  /// name a chamber.
  EventReader(const std::string& path, ReadOptions options);
  /// Reads any frames of a `.hits` file, whatever their chamber, and whether or not they are raw.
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
  std::uint64_t table_decision_ = 0;  ///< For a table without a column of decisions.
  bool has_read_ = false;
  std::optional<std::pair<std::int64_t, std::uint64_t>> last_event_;  ///< Its run and number.
  Bytes current_;
};

/// Applies the rules of ReadOptions on raw events and truth labels to one sealed frame, and may change the
/// frame. EventReader calls this itself. Error messages name the input as `source`.
void apply_read_rules(std::span<std::byte> frame, const ReadOptions& options, const std::string& source);

/// Writes frames to a new file, and each requested result table to a CSV of its own. Existing files at those
/// paths are replaced only by `commit`. Throws for a frame that would not read back as it was written.
class EventWriter {
 public:
  explicit EventWriter(const std::string& path, const ResultPaths& results = {});
  void write(const Frame& frame);
  void commit();

  /// The number of events that are absent from a hit CSV because they have no hits.
  std::uint64_t events_without_rows() const { return events_without_rows_; }

 private:
  void write_rows(const Frame& frame);

  EventFormat format_;
  AtomicFile file_;
  std::map<Table, AtomicFile> results_;
  std::optional<std::uint64_t> chamber_;
  std::optional<HitCsvColumns> columns_;  ///< Set once a CSV has its header.
  NumberSet events_;
  std::uint64_t events_without_rows_ = 0;
  std::string text_;
};

}  // namespace mdctrig
