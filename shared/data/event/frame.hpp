// Frames: the one form in which events travel and are stored. docs/formats.md gives the bytes.
#pragma once

#include <array>
#include <cstdint>
#include <expected>
#include <span>
#include <string>
#include <string_view>

#include "mdctrig/chamber/wire.hpp"
#include "mdctrig/event/limits.hpp"
#include "mdctrig/event/tables.hpp"
#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

inline constexpr std::uint16_t newest_frame_version = 2;
/// The version that a frame with this content is written in: the oldest that can hold it.
constexpr std::uint16_t frame_version_for(std::uint16_t content) {
  return (content & ~content::version_1) == 0 ? 1 : 2;
}

/// The bits of an event's flags that the trigger sets. The trigger leaves all other bits unchanged.
namespace flag {
/// The event keeps all its hits, because it has a wire that the chamber lacks, or lacks a column that the
/// library needs.
inline constexpr std::uint32_t unjudged = 1;
/// The event keeps all its hits, because the prescale chose it.
inline constexpr std::uint32_t passthrough = 2;
inline constexpr std::uint32_t whole = unjudged | passthrough;
}  // namespace flag

/// The values of the events' column `outcome`.
namespace outcome {
inline constexpr std::uint8_t accepted = 0;
inline constexpr std::uint8_t rejected = 1;
/// The event is past a limit of the tracker, so it has its kept hits and no tracks.
inline constexpr std::uint8_t past_limit = 2;
inline constexpr std::array<std::string_view, 3> names{"accepted", "rejected", "past_limit"};
}  // namespace outcome

/// The FrameHeader::decision of the trigger's output when it comes from a CSV without a decision column.
inline constexpr std::uint64_t unknown_decision = UINT64_MAX;

struct FrameHeader {
  std::array<char, 4> magic{'M', 'D', 'C', 'F'};
  std::uint16_t version = 1;
  std::uint16_t content = 0;
  std::uint32_t size = 0;  ///< The size of the whole frame in bytes: a multiple of 8.
  std::uint32_t events = 0;
  std::uint32_t hits = 0;
  std::uint32_t segments = 0;
  std::uint64_t source = 0;  ///< Random for each start of a producer; 0 in a frame that was never sent.
  std::uint64_t sequence = 0;
  std::uint64_t lowest_pending = 0;  ///< The producer's lowest unacknowledged sequence number.
  std::uint64_t created_ns = 0;      ///< Since the Unix epoch.
  std::int64_t run = 0;
  std::uint64_t chamber = 0;   ///< Chamber::id.
  std::uint64_t decision = 0;  ///< The hash of the library and conditions that decided; 0 in input.
  std::uint64_t body_checksum = 0;
  /// The checksum of the header's earlier bytes, so that `size` can be trusted before the body is read.
  std::uint64_t header_checksum = 0;

  // The stored header ends here. The fields below, and the content bits that version 1 lacks, come from
  // version 2's list of columns. So they are filled in `Frame::header`, but not in the result of
  // `check_header`.
  bool has_unknown_columns = false;  ///< A later release wrote the frame, so it can only be copied whole.
  ByTable<std::uint32_t> later_rows = {};  ///< The row counts of the tables that version 1 lacks.
  std::uint32_t names = 0;                 ///< How many lines the menu has.

  auto& rows(this auto& self, Table table) {
    return table == Table::events     ? self.events
           : table == Table::hits     ? self.hits
           : table == Table::segments ? self.segments
                                      : self.later_rows[table];
  }
  std::size_t length_of(const ColumnInfo& column) const {
    if (!column.is_in(content)) return 0;
    if (column.form == ColumnForm::names) return names * name_bytes;
    return column.form == ColumnForm::offsets ? std::size_t{events} + 1 : rows(column.table);
  }
};
inline constexpr std::size_t frame_header_bytes = 96;
static_assert(offsetof(FrameHeader, has_unknown_columns) == frame_header_bytes);

/// A table's rows from `begin` up to `end`.
struct RowRange {
  std::size_t begin;
  std::size_t end;

  std::size_t size() const { return end - begin; }
};

template <class T>
using ReadColumn = std::span<const T>;
template <class T>
using WriteColumn = std::span<T>;

/// A view of a frame in memory that someone else owns.
struct Frame : FrameColumns<ReadColumn> {
  FrameHeader header;
  ByteView bytes;

  bool has(std::uint16_t content_bits) const { return (header.content & content_bits) == content_bits; }
  /// Whether the frame is the trigger's output and has at least one event that was not forwarded whole.
  bool is_filtered() const;
  std::span<const Wire> wires_of(std::size_t event) const {
    return wires.subspan(hit_begin[event], hit_begin[event + 1] - hit_begin[event]);
  }
  /// The text that a value of this table's `word` column stands for: an outcome, or the name of a menu's
  /// line.
  std::string_view word(Table table, std::size_t index) const;
  /// A row of the track table.
  FoundTrack track_at(std::size_t row) const {
    FoundTrack found;
    for_each_track_column(*this, [&](auto column, auto member) { found.*member = column[row]; });
    return found;
  }
  /// An event's rows in a table. The range is empty if the frame lacks the table.
  RowRange rows_of(Table table, std::size_t event) const {
    RowRange rows{event, table == Table::events ? event + 1 : event};
    for_each_column(
        [&](const ColumnInfo& column, auto begin) {
          if (column.table == table && column.form == ColumnForm::offsets && !begin.empty())
            rows = {static_cast<std::size_t>(begin[event]), static_cast<std::size_t>(begin[event + 1])};
        },
        *this);
    return rows;
  }
};

/// Whether a menu's line can have this name. Such a name can go into a CSV cell or a metric's label as it is.
bool is_line_name(std::string_view name);

enum class FrameFault { cut, not_a_frame, newer_version, corrupt, malformed, oversized, not_raw };
/// The fault's name as a single word, for use as a metric's label.
std::string_view name(FrameFault fault);
/// Describes the fault in words that complete a sentence starting with "the frame".
std::string_view describe(FrameFault fault);

/// Returns the header at the start of `bytes`, if the header is valid and its frame has at most `limit`
/// bytes.
std::expected<FrameHeader, FrameFault> check_header(ByteView bytes, std::size_t limit);
/// Like `check_header`, but `bytes` must also have exactly the frame's size.
std::expected<FrameHeader, FrameFault> check_header_and_size(ByteView bytes, std::size_t limit);
/// Returns a view of `bytes`, if they are exactly one valid frame. `bytes` must be aligned to 8 bytes.
std::expected<Frame, FrameFault> check_frame(ByteView bytes, std::size_t limit);
/// Like `check_frame`, for the trigger's input. Also refuses a frame that is already filtered, or that has
/// unknown columns.
std::expected<Frame, FrameFault> check_input_frame(ByteView bytes);
/// Returns the reason why the lengths or offsets of a frame's columns disagree with its header, or an empty
/// string.
std::string objection_to_columns(const Frame& frame);
/// Views the frame at the start of `bytes` without checking it. The frame must have passed `check_frame`, or
/// have been built by this process.
Frame view_frame(ByteView bytes);

/// Calls `visit` with a view of each of the trusted frames that lie back to back in `bytes`.
template <class Visit>
void for_each_frame(ByteView bytes, Visit visit) {
  while (!bytes.empty()) {
    const Frame frame = view_frame(bytes);
    visit(frame);
    bytes = bytes.subspan(frame.header.size);
  }
}

/// The size of a frame with this header's content and counts.
std::size_t frame_size(const FrameHeader& header);
/// The most hits that an event with these columns can have in an input frame.
std::size_t max_event_hits(std::uint16_t columns);

/// A frame being written in place: fill every column, then seal it.
struct FrameDraft : FrameColumns<WriteColumn> {
  /// Makes room at the end of `buffer` for a frame with this header's content and counts. Throws if the
  /// header has unknown columns, which the new frame would lose.
  FrameDraft(const FrameHeader& header, Bytes& buffer);
  /// Reopens a sealed frame so that its values can be changed in place.
  explicit FrameDraft(std::span<std::byte> sealed);
  void seal();

  FrameHeader header;
  std::span<std::byte> bytes;
};

/// Replaces a sealed frame's header and updates the header checksum, without reading the body. The new header
/// may differ only in fields that do not describe the body, such as the source, sequence number and decision.
void restamp(std::span<std::byte> frame, FrameHeader header);

}  // namespace mdctrig
