#include "mdctrig/event/frame_layout.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace mdctrig {
namespace {

/// An entry in version 2's list of columns. An entry with an empty name ends the list.
struct ListedColumn {
  std::array<char, 34> name;  ///< Padded with zeros.
  std::array<char, 2> type;
  std::uint32_t length;
};

/// The bytes before the first column of a frame that this release writes.
std::size_t bytes_before_columns(std::uint16_t content) {
  if (frame_version_for(content) == 1) return frame_header_bytes;
  std::size_t entries = 1;
  for_each_column([&](const ColumnInfo& column) { entries += column.is_in(content) ? 1 : 0; });
  return frame_header_bytes + entries * sizeof(ListedColumn);
}

/// Lays the columns out back to back, in the order of their declaration.
template <class AnyFrame>
void lay_out_in_order(AnyFrame& frame) {
  auto* next = frame.bytes.data() + bytes_before_columns(frame.header.content);
  for_each_column(
      [&]<class T>(const ColumnInfo& column, std::span<T>& values) {
        values = {reinterpret_cast<T*>(next), frame.header.length_of(column)};
        next += padded(values.size_bytes());
      },
      frame);
}

/// Points the frame's column that `entry` names at the bytes from `start`. Returns false if this release does
/// not know the entry's name and type, or if the frame already has that column.
bool adopt_column(const ListedColumn& entry, const std::byte* start, Frame& frame) {
  const std::string_view name(entry.name.data(), strnlen(entry.name.data(), entry.name.size()));
  bool known = false;
  for_each_column(
      [&]<class T>(const ColumnInfo& column, std::span<const T>& values) {
        if (name != column.full_name || entry.type != type_code<T> || !values.empty()) return;
        known = true;
        values = {reinterpret_cast<const T*>(start), entry.length};
        frame.header.content |= column.bit;
        if (column.form == ColumnForm::names) frame.header.names = entry.length / name_bytes;
        if (column.is_value_of(column.table)) frame.header.later_rows[column.table] = entry.length;
      },
      frame);
  return known;
}

}  // namespace

std::size_t frame_size(const FrameHeader& header) {
  std::size_t size = bytes_before_columns(header.content);
  const FrameColumns<ReadColumn> types;
  for_each_column([&]<class T>(const ColumnInfo& column,
                               std::span<T>) { size += padded(header.length_of(column) * sizeof(T)); },
                  types);
  return size;
}

bool find_columns(Frame& frame) {
  if (frame.header.version == 1) {
    lay_out_in_order(frame);
    return true;
  }
  const ByteView body = frame.bytes.subspan(frame_header_bytes);
  const std::span room(reinterpret_cast<const ListedColumn*>(body.data()),
                       std::min(body.size() / sizeof(ListedColumn), max_frame_columns + 1));
  const std::span list(room.begin(),
                       std::ranges::find(room, '\0', [](const auto& entry) { return entry.name[0]; }));
  if (list.size() == room.size()) return false;

  ByteView rest = body.subspan((list.size() + 1) * sizeof(ListedColumn));
  for (const ListedColumn& entry : list) {
    const unsigned width = entry.type[1] - '0';
    const std::size_t bytes = padded(std::size_t{entry.length} * width);
    if (!std::has_single_bit(width) || width > 8 || bytes > rest.size()) return false;
    if (!adopt_column(entry, rest.data(), frame)) frame.header.has_unknown_columns = true;
    rest = rest.subspan(bytes);
  }
  return rest.empty();
}

void place_columns(FrameDraft& draft) {
  lay_out_in_order(draft);
  auto* entry = reinterpret_cast<ListedColumn*>(draft.bytes.data() + frame_header_bytes);
  const bool is_listed = draft.header.version != 1;
  for_each_column(
      [&]<class T>(const ColumnInfo& column, std::span<T> values) {
        if (!values.empty())  // A column's last word holds its padding, if it has any.
          std::memset(std::as_writable_bytes(values).data() + padded(values.size_bytes()) - 8, 0, 8);
        if (!is_listed || !column.is_in(draft.header.content)) return;
        assert(column.full_name.size() <= entry->name.size());
        *entry = {{}, type_code<T>, static_cast<std::uint32_t>(values.size())};
        std::ranges::copy(column.full_name, entry++->name.begin());
      },
      draft);
  if (is_listed) *entry = {};
}

}  // namespace mdctrig
