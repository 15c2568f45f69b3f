#include "mdctrig/stream/recorder.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig {

/// The end of a file that only this process appends to. It bypasses stdio, whose buffer would write the rest
/// of a failed append after that had been undone.
class Recorder::Tail {
 public:
  Tail(const std::string& path, bool sync)
      : made_(access(path.c_str(), F_OK) != 0),
        file_(path, made_ || is_regular(path) ? "a+e" : "ae"),
        sync_(sync) {
    struct stat status{};
    if (fstat(file_.descriptor(), &status) != 0) fail("open");
    if (S_ISREG(status.st_mode) && flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK) {
      throw Error("{}: another receiver is writing to it", path);
    }
    size_ = kept_size_ = status.st_size;
  }
  ~Tail() {
    if (made_ && size_ == 0) unlink(path().c_str());
  }

  const std::string& path() const { return file_.path(); }
  std::uint64_t size() const { return size_; }

  void write(ByteView bytes) {
    while (!bytes.empty()) {
      const ssize_t count = ::write(file_.descriptor(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail("write");
      size_ += count;
      bytes = bytes.subspan(count);
    }
    if (sync_) file_.sync();
  }
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void keep() {
    kept_size_ = size_;
    made_ = false;
  }
  /// If this fails too, the next start trims the torn frame.
  void undo() {
    if (size_ != kept_size_ && ftruncate(file_.descriptor(), static_cast<off_t>(kept_size_)) == 0)
      size_ = kept_size_;
  }

  /// Returns the number of events.
  std::uint64_t resume_hits(const std::function<void(const FrameHeader&)>& stored,
                            std::vector<std::string>& notes) {
    std::uint64_t events = 0;
    std::uint64_t offset = 0;
    while (offset < size_) {
      FrameHeader header;
      FrameFault fault = check_header(read(offset, sizeof header), max_output_frame_bytes, header);
      if (fault == FrameFault::cut || (fault == FrameFault::none && offset + header.size > size_)) break;
      // A power cut can spare a header and not its body, and the sender's good copy would pass for a repeat.
      if (fault == FrameFault::none) fault = check_frame(read(offset, header.size), max_output_frame_bytes);
      if (fault != FrameFault::none) {
        throw Error("cannot append to {}: the frame at byte {} {}", path(), offset, describe(fault));
      }
      stored(header);
      events += header.events;
      offset += header.size;
    }
    if (offset == size_) return events;
    refuse_buried_frames(offset);
    notes.push_back(
        fmt::format("{}: trimmed {} bytes of a frame whose writing was cut short", path(), size_ - offset));
    kept_size_ = offset;
    undo();
    if (size_ != offset) fail("trim");
    return events;
  }

  /// The first line, or nothing in an empty file.
  std::string resume_csv() {
    if (size_ == 0) return {};
    if (read(size_ - 1, 1).front() != std::byte('\n'))
      throw Error("cannot append to {}: it ends within a row", path());
    const std::string_view text = as_text(read(0, 256));
    return std::string(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
  }

  [[noreturn]] void refuse_columns(std::string_view header) const {
    throw Error("cannot append to {}: its columns are not {}", path(), header.substr(0, header.size() - 1));
  }

 private:
  static bool is_regular(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  }

  ByteView read(std::uint64_t offset, std::size_t length) {
    buffer_.resize(length);
    const ssize_t count = pread(file_.descriptor(), buffer_.data(), length, static_cast<off_t>(offset));
    if (count <= 0) fail("read");
    return ByteView(buffer_).first(count);
  }

  /// A cut file with another joined on looks torn too, but trimming it would lose whole frames.
  void refuse_buried_frames(std::uint64_t torn) {
    const ByteView rest = read(torn, size_ - torn);
    FrameHeader header;
    for (std::size_t at = 1; at + sizeof header <= rest.size(); ++at) {
      if (rest[at] == rest[0] &&
          check_header(rest.subspan(at), max_output_frame_bytes, header) == FrameFault::none) {
        throw Error("cannot append to {}: the frame at byte {} is cut short, and others follow it", path(),
                    torn);
      }
    }
  }

  [[noreturn]] void fail(std::string_view action) const {
    throw Error("cannot {} {}: {}", action, path(), std::strerror(errno));
  }

  bool made_;
  File file_;
  bool sync_;
  std::uint64_t size_;
  std::uint64_t kept_size_;
  Bytes buffer_;
};

Recorder::Recorder(const RecorderOptions& options, const std::function<void(const FrameHeader&)>& stored) {
  if (!options.segments.empty()) {
    if (!has_extension(options.segments, ".csv")) {
      throw Error("{}: a segment file's name must end in .csv", options.segments);
    }
    segments_ = std::make_unique<Tail>(options.segments, options.sync);
    if (const std::string header = segments_->resume_csv(); !header.empty()) {
      if (header != segment_csv_header) segments_->refuse_columns(segment_csv_header);
      notes_.push_back(fmt::format("{}: appending to the rows that it has", options.segments));
    }
  }
  if (options.events.empty()) return;
  events_as_csv_ = event_format(options.events) == EventFormat::csv;
  events_ = std::make_unique<Tail>(options.events, options.sync);
  if (events_as_csv_) {
    hit_header_ = events_->resume_csv();
    if (!hit_header_.empty())
      notes_.push_back(fmt::format("{}: appending to the rows that it has", options.events));
  } else if (const std::uint64_t events = events_->resume_hits(stored, notes_); events != 0) {
    notes_.push_back(fmt::format("{}: appending to the {} events that it has", options.events, events));
  }
}

Recorder::~Recorder() = default;

void Recorder::append(std::span<const Frame> frames) {
  if (frames.empty()) return;
  const auto each_file = [&](void (Tail::*action)()) {
    for (Tail* file : {segments_.get(), events_.get()}) {
      if (file != nullptr) (file->*action)();
    }
  };
  try {
    // Segments go first: after a kill between the two, a frame found in the event file is not taken again.
    if (segments_) append_segment_csv(frames);
    if (events_as_csv_) {
      append_hit_csv(frames);
    } else if (events_) {
      events_->write(ByteView(frames.front().bytes.begin(), frames.back().bytes.end()));
    }
  } catch (...) {
    each_file(&Tail::undo);
    throw;
  }
  each_file(&Tail::keep);
}

void Recorder::append_hit_csv(std::span<const Frame> frames) {
  text_.clear();
  std::optional<std::uint16_t> checked;
  for (const Frame& frame : frames) {
    if (const std::uint16_t columns = frame.header.content & content::hit_columns; columns != checked) {
      const std::string header = hit_csv_header(checked.emplace(columns));
      if (events_->size() == 0 && text_.empty()) text_ = hit_header_ = header;
      if (header != hit_header_) events_->refuse_columns(header);
    }
    if (frame.has(content::hits_omitted) && !segments_) {
      throw Error("{}: the daemon forwards segments only, which need --segments or a .hits file",
                  events_->path());
    }
    append_hit_rows(frame, text_);
  }
  events_->write(text_);
}

void Recorder::append_segment_csv(std::span<const Frame> frames) {
  text_ = segments_->size() == 0 ? segment_csv_header : "";
  for (const Frame& frame : frames) {
    if (!frame.has(content::segments)) {
      throw Error("{}: the frames carry no segments; see the daemon's --forward", segments_->path());
    }
    append_segment_rows(frame, text_);
  }
  segments_->write(text_);
}

void Recorder::finish() {
  if (segments_ && segments_->size() == 0) segments_->write(segment_csv_header);
  if (events_as_csv_ && events_->size() == 0) events_->write(hit_csv_header(0));
  if (events_) events_->keep();
}

}  // namespace mdctrig
