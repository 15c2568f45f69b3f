#include "mdctrig/event/event_file.hpp"

#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

EventFormat event_format(const std::string& path) {
  if (has_extension(path, ".hits")) return EventFormat::hits;
  if (has_extension(path, ".csv")) return EventFormat::csv;
  throw Error("{}: an event file's name must end in .hits or .csv", path);
}

EventReader::EventReader(const std::string& path, const Chamber& chamber) : chamber_(chamber) {
  if (event_format(path) == EventFormat::csv)
    parsed_ = read_hit_csv(path, chamber);
  else
    file_.emplace(path, "re");
}

EventReader::EventReader(const std::string& path) : file_(std::in_place, path, "re") {}

bool EventReader::read(Bytes& buffer) {
  if (file_) return read_stored(buffer);
  if (offset_ == parsed_.size()) return false;
  const ByteView frame = view_frame(std::span(parsed_).subspan(offset_)).bytes;
  append(buffer, frame);
  offset_ += frame.size();
  return true;
}

std::optional<Frame> EventReader::next() {
  current_.clear();
  return read(current_) ? std::optional(view_frame(current_)) : std::nullopt;
}

bool EventReader::read_stored(Bytes& buffer) {
  const auto refuse = [&](FrameFault fault) {
    if (fault != FrameFault::none)
      throw Error("{}: the frame at byte {} {}", file_->path(), offset_, describe(fault));
  };
  std::array<std::byte, sizeof(FrameHeader)> head;
  const std::size_t got = file_->read(head);
  if (got == 0) return false;
  FrameHeader header;
  refuse(check_header(std::span(head).first(got), max_output_frame_bytes, header));
  if (chamber_ && header.chamber != chamber_->id())
    throw Error("{}: the frame at byte {} is of another chamber than {}; check the --geometry or --library",
                file_->path(), offset_, chamber_->describe());

  const std::size_t start = buffer.size();
  append(buffer, head);
  buffer.resize(start + header.size);
  const std::span frame = std::span(buffer).subspan(start);
  const std::size_t body = file_->read(frame.subspan(head.size()));
  refuse(check_frame(frame.first(head.size() + body), max_output_frame_bytes));
  offset_ += header.size;
  return true;
}

EventWriter::EventWriter(const std::string& path) : format_(event_format(path)), file_(path) {}

void EventWriter::write(const Frame& frame) {
  if (format_ == EventFormat::hits) return file_.write(frame.bytes);

  const std::uint16_t columns = frame.header.content & content::hit_columns;
  text_.clear();
  if (!csv_columns_) text_ = hit_csv_header(csv_columns_.emplace(columns));
  if (columns != csv_columns_)
    throw Error("{}: the events differ in their columns ({}), which only .hits can hold", file_.path(),
                hit_column_names(columns ^ *csv_columns_));
  append_hit_rows(frame, text_);
  file_.write(text_);
}

void EventWriter::commit() {
  if (format_ == EventFormat::csv && !csv_columns_) file_.write(hit_csv_header(0));
  file_.commit();
}

}  // namespace mdctrig
