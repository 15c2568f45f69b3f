#include "mdctrig/event/frame.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <utility>

#include "mdctrig/event/frame_layout.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

std::uint64_t checksum_of(const FrameHeader& header) {
  return hash(std::as_bytes(std::span(&header, 1)).first(offsetof(FrameHeader, header_checksum)));
}

/// Copies the header out of `bytes`. If `bytes` are too short, the missing fields keep their defaults. So a
/// truncated header is reported as `cut`, and unrelated bytes as `not_a_frame`.
FrameHeader stored_header(ByteView bytes) {
  FrameHeader header;
  std::ranges::copy(bytes.first(std::min(bytes.size(), frame_header_bytes)),
                    reinterpret_cast<std::byte*>(&header));
  return header;
}

struct Wording {
  std::string_view name;
  std::string_view description;
};

constexpr std::array<Wording, 7> wordings{{
    {"cut", "is cut short"},
    {"not_a_frame", "is not an mdctrig frame"},
    {"newer_version", "has a format version or a column that this release does not read"},
    {"corrupt", "is corrupt: a checksum does not match"},
    {"malformed", "is malformed: its size, counts and offsets disagree"},
    {"oversized", "is oversized: the limits are 1024 events, and 4 MiB on input"},
    {"not_raw", "is the trigger's output, not raw events; to filter it again, send it with as_raw"},
}};

}  // namespace

std::string_view name(FrameFault fault) { return wordings.at(std::to_underlying(fault)).name; }
std::string_view describe(FrameFault fault) { return wordings.at(std::to_underlying(fault)).description; }

std::size_t max_event_hits(std::uint16_t columns) {
  std::uint32_t hits = 0;
  for (std::uint32_t step = max_input_frame_bytes; step > 0; step /= 2)
    if (frame_size({.content = columns, .events = 1, .hits = hits + step}) <= max_input_frame_bytes)
      hits += step;
  return hits;
}

bool is_line_name(std::string_view name) {
  constexpr std::string_view marks = "_-+./ ";
  const auto is_alphanumeric = [](unsigned char c) { return c < 0x80 && std::isalnum(c) != 0; };
  return !name.empty() && name.size() <= name_bytes && is_alphanumeric(name[0]) &&
         std::ranges::all_of(name, [&](char c) { return is_alphanumeric(c) || marks.contains(c); });
}

std::string_view Frame::word(Table table, std::size_t index) const {
  if (table == Table::events) return outcome::names.at(index);
  const auto* const name = reinterpret_cast<const char*>(&line_names[index * name_bytes]);
  return {name, strnlen(name, name_bytes)};
}

bool Frame::is_filtered() const {
  return header.decision != 0 &&
         std::ranges::any_of(flags, [](std::uint32_t bits) { return (bits & flag::whole) == 0; });
}

std::expected<FrameHeader, FrameFault> check_header(ByteView bytes, std::size_t limit) {
  using std::unexpected;
  const FrameHeader header = stored_header(bytes);
  if (header.magic != FrameHeader().magic) return unexpected(FrameFault::not_a_frame);
  if (header.version == 0 || header.version > newest_frame_version)
    return unexpected(FrameFault::newer_version);
  if (bytes.size() < frame_header_bytes) return unexpected(FrameFault::cut);
  if (header.header_checksum != checksum_of(header)) return unexpected(FrameFault::corrupt);
  if (header.size > limit || header.events > max_frame_events) return unexpected(FrameFault::oversized);
  const bool stray_segments = header.segments != 0 && (header.content & content::segments) == 0;
  if (header.events == 0 || (header.content & ~content::version_1) != 0 || stray_segments)
    return unexpected(FrameFault::malformed);
  // A version 2 frame also holds its list of columns, so it is larger than the header's counts alone imply.
  if (header.size % 8 != 0 ||
      (header.version == 1 ? header.size != frame_size(header) : header.size <= frame_size(header)))
    return unexpected(FrameFault::malformed);
  return header;
}

std::expected<FrameHeader, FrameFault> check_header_and_size(ByteView bytes, std::size_t limit) {
  auto header = check_header(bytes, limit);
  if (header && bytes.size() != header->size)
    return std::unexpected(bytes.size() < header->size ? FrameFault::cut : FrameFault::malformed);
  return header;
}

std::expected<Frame, FrameFault> check_frame(ByteView bytes, std::size_t limit) {
  const auto header = check_header_and_size(bytes, limit);
  if (!header) return std::unexpected(header.error());
  if (header->body_checksum != hash(bytes.subspan(frame_header_bytes)))
    return std::unexpected(FrameFault::corrupt);
  Frame frame{{}, *header, bytes};
  if (!find_columns(frame) || (frame.header.content & content::version_1) != header->content ||
      !objection_to_columns(frame).empty())
    return std::unexpected(FrameFault::malformed);
  return frame;
}

std::expected<Frame, FrameFault> check_input_frame(ByteView bytes) {
  auto frame = check_frame(bytes, max_input_frame_bytes);
  if (frame && frame->header.has_unknown_columns) return std::unexpected(FrameFault::newer_version);
  if (frame && frame->is_filtered()) return std::unexpected(FrameFault::not_raw);
  return frame;
}

std::string objection_to_columns(const Frame& frame) {
  std::string objection;
  for_each_column(
      [&](const ColumnInfo& column, auto values) {
        if (!objection.empty()) return;
        const std::size_t length = frame.header.length_of(column);
        const auto rows = frame.header.rows(column.table);
        if (values.size() != length)
          objection =
              fmt::format("{} has {} values, and the frame needs {}", column.name, values.size(), length);
        else if constexpr (std::is_same_v<decltype(values), ReadColumn<std::uint32_t>>)
          if (column.form == ColumnForm::offsets && length != 0 &&
              (values.front() != 0 || values.back() != rows || !std::ranges::is_sorted(values)))
            objection = fmt::format("{} does not rise from 0 to {}", column.name, rows);
      },
      frame);
  if (!objection.empty()) return objection;
  const auto any_from = [](auto values, std::size_t end) {
    return !values.empty() && std::ranges::max(values) >= end;
  };
  if (any_from(frame.outcome, outcome::names.size())) return "an outcome is unknown";
  if (any_from(frame.line_index, frame.header.names)) return "a line has no name";
  for (std::size_t line = 0; line < frame.line_names.size() / name_bytes; ++line)
    if (!is_line_name(frame.word(Table::lines, line))) return "a line's name is malformed";
  return objection;
}

Frame view_frame(ByteView bytes) {
  Frame frame{{}, stored_header(bytes)};
  frame.bytes = bytes.first(frame.header.size);
  find_columns(frame);
  return frame;
}

FrameDraft::FrameDraft(const FrameHeader& header, Bytes& buffer) : header(header) {
  if (header.has_unknown_columns)
    throw Error(
        "a frame has a column that this release does not know, and would lose it; use a later release");
  const std::size_t size = frame_size(header);
  this->header.version = frame_version_for(header.content);
  this->header.size = size;
  buffer.resize(buffer.size() + size);
  bytes = std::span(buffer).last(size);
  place_columns(*this);
}

FrameDraft::FrameDraft(std::span<std::byte> sealed) {
  const Frame frame = view_frame(sealed);
  header = frame.header;
  bytes = sealed.first(header.size);
  for_each_column(
      []<class T>(const ColumnInfo&, std::span<const T> read, std::span<T>& written) {
        written = {const_cast<T*>(read.data()), read.size()};
      },
      frame, *this);
}

void FrameDraft::seal() {
  header.body_checksum = hash(bytes.subspan(frame_header_bytes));
  restamp(bytes, header);
}

void restamp(std::span<std::byte> frame, FrameHeader header) {
  header.content &= content::version_1;
  header.header_checksum = checksum_of(header);
  std::memcpy(frame.data(), &header, frame_header_bytes);
}

}  // namespace mdctrig
