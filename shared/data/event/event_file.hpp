// Event files, told apart by extension: `.hits` holds frames back to back, `.csv` a hit a row.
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

/// What a program is going to make of events, and what its user has said about them.
struct ReadOptions {
  /// Refuses the trigger's output, but for events that went on whole.
  bool needs_raw = true;
  /// Makes the trigger's output into raw events, as the user's --as-raw asks. Then `needs_raw` refuses
  /// nothing.
  bool as_raw = false;
  /// Lets events be decided that `refuse_unsuited` would refuse, since the daemon decides on those too.
  bool as_daemon = false;
  /// Refuses labels in which track 0 may not be what is background, unless there are `background_tracks`.
  bool reads_truth = false;
  std::optional<BackgroundTracks> background_tracks = std::nullopt;
  /// The chamber that the user named. Without one, a table must look like STCF's if it is to pass for it.
  std::optional<Chamber> named_chamber = std::nullopt;
  TableOptions table = {};
  /// If set, damage in a `.hits` file is skipped, and this gets a line on what is missing.
  std::function<void(const std::string&)> salvage = {};

  const Chamber& chamber() const { return named_chamber ? *named_chamber : stcf_chamber(); }
  /// Throws if there are options for tables, which would have no effect on `input`.
  void refuse_table_options(std::string_view input) const;
  /// For one of several inputs. The options for tables apply to the tables among them, if there are any.
  ReadOptions for_one_of(std::span<const std::string> paths, const std::string& path) const;
};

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
  std::uint64_t table_decision_ = 0;  ///< For a table without a column of decisions.
  bool has_read_ = false;
  std::optional<std::pair<std::int64_t, std::uint64_t>> last_event_;  ///< Its run and number.
  Bytes current_;
};

/// Applies the rules of ReadOptions on what events mean to one sealed frame, which it may change. EventReader
/// does this itself. Errors name `source`.
void apply_read_rules(std::span<std::byte> frame, const ReadOptions& options, const std::string& source);

/// Writes frames to a new file, and any of their result tables to a CSV each. These take the place of what is
/// at their paths on `commit`. It refuses what would not read back as it was written.
class EventWriter {
 public:
  explicit EventWriter(const std::string& path, const ResultPaths& results = {});
  void write(const Frame& frame);
  void commit();

  /// How many of the events a CSV has no row for, since they have no hits.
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
