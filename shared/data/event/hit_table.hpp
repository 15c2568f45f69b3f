// The one reader of hit tables, whether they are CSV files or arrays.
#pragma once

#include <boost/container/small_vector.hpp>
#include <unordered_map>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/event_name.hpp"
#include "mdctrig/event/frame_builder.hpp"
#include "mdctrig/event/hit_layout.hpp"
#include "mdctrig/event/wire_census.hpp"
#include "mdctrig/table_reading/array_table.hpp"

namespace mdctrig {

/// A table's hits, grouped by event even if an event's rows are scattered. Events keep the order of their
/// first rows, and hits the order of the table. Use it through EventReader, which also checks track labels
/// and whether events are already filtered.
class HitTable {
 public:
  /// `chamber_is_named` means that the user chose `chamber`. Otherwise a table whose hits suggest a smaller
  /// chamber is refused.
  HitTable(const std::string& csv_path, const Chamber& chamber, const ReadOptions& options,
           bool chamber_is_named);
  HitTable(const ArrayTable& table, const Chamber& chamber, const ReadOptions& options,
           bool chamber_is_named);

  /// Appends the next frame to `out`, or returns false at the end. Events for which the table gives no
  /// decision get `decision`.
  bool read(Bytes& out, std::uint64_t decision);

 private:
  using Name = EventName;
  struct Event {
    Name name;
    std::size_t entry;
    std::uint32_t flags = 0;
    std::optional<std::uint64_t> decision = std::nullopt;
    bool has_foreign_wire = false;
    std::size_t hits = 0;
    boost::container::small_vector<RowRange, 1> rows = {};
  };
  using Source = std::function<void(const std::vector<TableColumn>&, const BlockVisitor&)>;

  HitTable(const std::string& name, const Source& source, std::size_t most_rows, bool may_borrow,
           const Chamber& chamber, const ReadOptions& options, bool chamber_is_named);
  void start(const TableBlock& rows, std::size_t most_rows);
  void add(TableBlock& rows, HitLayout& layout, WireCensus& census);
  /// Returns the event that the rows from `begin` up to `end` all belong to, after adding their flags to it.
  Event& take_event(TableBlock& rows, std::size_t begin, std::size_t end);
  /// Returns the event with this name, and adds it first if it is new.
  Event& find_event(Name name, std::size_t entry);
  void add_tracks(TableBlock& rows, std::size_t column);
  void renumber_wide_tracks(std::span<const std::int32_t> reserved);
  void refuse_foreign_wires(const Chamber& chamber) const;

  FrameHeader header_;
  std::size_t max_event_hits_ = 0;
  bool may_borrow_;
  /// The wires, and the hit columns that had to be copied rather than borrowed, in the table's row order.
  FrameColumns<Buffer> rows_;
  /// Views of the borrowed columns and, once the table is read, of all columns.
  FrameColumns<ReadColumn> views_;
  std::vector<Event> events_;
  /// A track number that 32 bits cannot hold, such as a barcode.
  struct WideTrack {
    std::size_t row;
    std::uint64_t bits;
    bool negative;
  };
  std::vector<WideTrack> wide_tracks_;  ///< In the order of their rows.
  std::unordered_map<Name, std::size_t, EventNameHash> index_;
  std::string first_foreign_wire_;
  std::optional<FrameBuilder> builder_;
  std::size_t next_event_ = 0;
};

/// The subset of a table's column `names` that is read with these options, so that the caller loads no
/// others.
std::vector<std::string> hit_table_columns(std::span<const std::string> names, const TableOptions& options,
                                           const std::string& table);

}  // namespace mdctrig
