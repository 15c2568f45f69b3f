#include "mdctrig/event/frame.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace mdctrig {
namespace {

/// Points each column at its place in the frame that starts at `start`.
template <template <class> class Column, class Byte>
void lay_out(const FrameHeader& header, Byte* start, FrameColumns<Column>& columns) {
  Byte* next = start + sizeof header;
  for_each_column(
      header,
      [&]<class T>(std::size_t length, std::span<T>& column) {
        column = {reinterpret_cast<T*>(next), length};
        next += padded(column.size_bytes());
      },
      columns);
}

std::uint64_t checksum_of(const FrameHeader& header) {
  return hash(std::as_bytes(std::span(&header, 1)).first(offsetof(FrameHeader, header_checksum)));
}

bool divides(std::span<const std::uint32_t> begin, std::uint32_t total) {
  return begin.front() == 0 && begin.back() == total && std::ranges::is_sorted(begin);
}

struct Wording {
  std::string_view name;
  std::string_view description;
};

constexpr std::array<Wording, 7> wordings{{
    {"cut", "is cut short"},
    {"not_a_frame", "is not an mdctrig frame"},
    {"newer_version", "has a format version that this release does not read"},
    {"corrupt", "is corrupt: a checksum does not match"},
    {"malformed", "is malformed: its size, counts and offsets disagree"},
    {"oversized", "is oversized: the limits are 1024 events, and 4 MiB on input"},
    {"not_raw", "is the trigger's output, not raw events; to filter it again, send it with as_raw"},
}};

}  // namespace

std::string_view name(FrameFault fault) { return wordings.at(std::to_underlying(fault)).name; }
std::string_view describe(FrameFault fault) { return wordings.at(std::to_underlying(fault)).description; }

std::size_t frame_size(const FrameHeader& header) {
  std::size_t size = sizeof header;
  const FrameColumns<ReadColumn> types;
  for_each_column(
      header, [&]<class T>(std::size_t length, std::span<T>) { size += padded(length * sizeof(T)); }, types);
  return size;
}

std::size_t max_event_hits(std::uint16_t columns) {
  std::uint32_t hits = 0;
  for (std::uint32_t step = max_input_frame_bytes; step > 0; step /= 2)
    if (frame_size({.content = columns, .events = 1, .hits = hits + step}) <= max_input_frame_bytes)
      hits += step;
  return hits;
}

bool Frame::is_filtered() const {
  return header.decision != 0 &&
         std::ranges::any_of(flags, [](std::uint32_t bits) { return (bits & flag::whole) == 0; });
}

std::expected<FrameHeader, FrameFault> check_header(ByteView bytes, std::size_t limit) {
  using std::unexpected;
  // What is missing keeps its default, so that the start of a frame counts as cut and other bytes as foreign.
  FrameHeader header;
  std::ranges::copy(bytes.first(std::min(bytes.size(), sizeof header)),
                    reinterpret_cast<std::byte*>(&header));
  if (header.magic != FrameHeader().magic) return unexpected(FrameFault::not_a_frame);
  if (header.version != frame_version) return unexpected(FrameFault::newer_version);
  if (bytes.size() < sizeof header) return unexpected(FrameFault::cut);
  if (header.header_checksum != checksum_of(header)) return unexpected(FrameFault::corrupt);
  if (header.size > limit || header.events > max_frame_events) return unexpected(FrameFault::oversized);
  const bool stray_segments = header.segments != 0 && (header.content & content::segments) == 0;
  if (header.events == 0 || (header.content & ~content::all) != 0 || stray_segments ||
      header.size != frame_size(header))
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
  if (header->body_checksum != hash(bytes.subspan(sizeof *header)))
    return std::unexpected(FrameFault::corrupt);
  const Frame frame = view_frame(bytes);
  if (!divides(frame.hit_begin, header->hits) ||
      (frame.has(content::segments) && !divides(frame.segment_begin, header->segments)))
    return std::unexpected(FrameFault::malformed);
  return frame;
}

std::expected<Frame, FrameFault> check_input_frame(ByteView bytes) {
  auto frame = check_frame(bytes, max_input_frame_bytes);
  if (frame && frame->is_filtered()) return std::unexpected(FrameFault::not_raw);
  return frame;
}

Frame view_frame(ByteView bytes) {
  Frame frame;
  std::memcpy(&frame.header, bytes.data(), sizeof frame.header);
  frame.bytes = bytes.first(frame.header.size);
  lay_out(frame.header, bytes.data(), frame);
  return frame;
}

FrameDraft::FrameDraft(const FrameHeader& header, Bytes& buffer) : header(header) {
  const std::size_t size = frame_size(header);
  this->header.size = size;
  buffer.resize(buffer.size() + size);
  bytes = std::span(buffer).last(size);
  lay_out(header, bytes.data(), *this);
  // A column's last word holds its padding, if it has any.
  for_each_column(
      header,
      [](std::size_t length, auto column) {
        if (length > 0)
          std::memset(std::as_writable_bytes(column).data() + padded(column.size_bytes()) - 8, 0, 8);
      },
      *this);
}

FrameDraft::FrameDraft(std::span<std::byte> sealed)
    : header(view_frame(sealed).header), bytes(sealed.first(header.size)) {
  lay_out(header, bytes.data(), *this);
}

void FrameDraft::seal() {
  header.body_checksum = hash(bytes.subspan(sizeof header));
  restamp(bytes, header);
}

void restamp(std::span<std::byte> frame, FrameHeader header) {
  header.header_checksum = checksum_of(header);
  std::memcpy(frame.data(), &header, sizeof header);
}

}  // namespace mdctrig
