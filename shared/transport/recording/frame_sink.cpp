// Appends to a `.hits` file.
#include "mdctrig/event/frame_file.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/recording/sink.hpp"

namespace mdctrig {
namespace {

class FrameSink final : public Sink {
 public:
  FrameSink(const std::string& path, const AppendOptions& options) : file_(path, options) {}

  void resume(const FrameVisitor& stored, std::vector<std::string>& notes) {
    if (file_.size() == 0) return;
    FrameFile frames(file_.path());
    std::uint64_t events = 0;
    std::expected<bool, FrameFault> found;
    // Frame bodies are checked too. After a power cut, a header may survive without its body, and the intact
    // copy that is sent again would then be dropped as a repeat.
    for (Bytes frame; (found = frames.read(frame)) == true; frame.clear()) {
      stored(*frames.header());
      events += frames.header()->events;
    }
    if (!found) {
      // Trim only if no valid header follows. A truncated file with another file appended also seems to end
      // in an interrupted write, but trimming it would lose complete frames.
      if (found.error() != FrameFault::cut || frames.skip_damage() != file_.size())
        frames.refuse(found.error());
      notes.push_back(fmt::format("{}: trimmed {} bytes of a frame whose writing was cut short", file_.path(),
                                  file_.size() - frames.offset()));
      file_.trim(frames.offset());
    }
    if (events != 0)
      notes.push_back(fmt::format("{}: appending to the {} events that it has", file_.path(), events));
  }

  std::optional<Objection> objection(const Frame& /*frame*/, std::vector<bool>& /*repeated*/) override {
    return {};
  }

  void add(const Frame& frame, const std::vector<bool>& /*repeated*/) override {
    if (!pending_.empty() && pending_.back().data() + pending_.back().size() == frame.bytes.data())
      pending_.back() = {pending_.back().data(), pending_.back().size() + frame.bytes.size()};
    else
      pending_.push_back(frame.bytes);
  }

  void commit() override {
    for (const ByteView frames : pending_) file_.write(frames);
    file_.sync();
    file_.require_name();
  }

  void settle(bool keep) override {
    pending_.clear();
    keep ? file_.keep() : file_.undo();
  }

  void finish() override { file_.keep(); }

 private:
  AppendFile file_;
  std::vector<ByteView> pending_;  ///< Frames that are adjacent in memory share one view.
};

}  // namespace

std::unique_ptr<Sink> open_frame_sink(const std::string& path, const AppendOptions& options,
                                      const FrameVisitor& stored, std::vector<std::string>& notes) {
  auto sink = std::make_unique<FrameSink>(path, options);
  sink->resume(stored, notes);
  return sink;
}

}  // namespace mdctrig
