// Binds the sender and the receiver of a link. No call waits longer than its timeout, so that Python can
// handle signals such as Ctrl-C.
#include <nanobind/stl/chrono.h>
#include <unistd.h>

#include <mutex>

#include "frames.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/link/receiver.hpp"
#include "mdctrig/link/sender.hpp"

namespace mdctrig::python {
namespace {

using link::Duration;

/// Holds log lines until Python fetches them, because the heartbeat thread must never wait for the
/// interpreter lock.
class LogQueue {
 public:
  using Lines = std::vector<std::tuple<bool, std::string>>;  ///< Whether a line is a warning, and its text.

  void add(link::Severity severity, std::string_view line) {
    const std::scoped_lock lock(mutex_);
    if (lines_.size() < most_lines) lines_.emplace_back(severity == link::Severity::warning, printable(line));
  }
  Lines take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(lines_, {});
  }

 private:
  static constexpr std::size_t most_lines = 1000;
  std::mutex mutex_;
  Lines lines_;
};

/// A link::Sender or link::Receiver that can be closed early. One thread uses it at a time.
template <class Link>
class End {
 public:
  explicit End(link::Options options) {
    options.log = std::bind_front(&LogQueue::add, &log_);
    link_ = std::make_unique<Link>(options);
  }
  End(const End&) = delete;
  ~End() { close(); }

  Link& get() {
    if (!link_) throw Error("the link is closed");
    return *link_;
  }
  LogQueue::Lines take_log() { return log_.take(); }

  void close() {
    // A forked child has none of the link's threads to join, and must not say goodbye for its parent.
    if (getpid() != process_) std::ignore = link_.release();  // NOLINT(bugprone-unused-return-value)
    link_.reset();
  }

 private:
  pid_t process_ = getpid();
  LogQueue log_;
  std::unique_ptr<Link> link_;
};

using Sender = End<link::Sender>;
using Receiver = End<link::Receiver>;

template <class Link>
nb::class_<End<Link>> bind_end(nb::module_& module, const char* name) {
  return nb::class_<End<Link>>(module, name)
      .def(nb::init<link::Options>(), Unlocked())
      .def("take_log", &End<Link>::take_log)
      .def("close", &End<Link>::close, Unlocked());
}

void post(Sender& sender, const FrameView& view, bool as_raw) {
  Bytes frame = view.sealed();
  apply_read_rules(frame, {.needs_raw = false, .as_raw = as_raw}, "the frame");
  sender.get().post(frame);
}

/// Passes the frames to the callback `take` instead of returning them, because Ctrl-C would discard a return
/// value.
void receive(Receiver& receiver, Duration patience, const nb::callable& take) {
  // Each frame gets its own buffer, so that keeping one frame does not keep alive the frames that arrived
  // with it.
  std::vector<Bytes> frames;
  {
    const WithoutLock unlocked;
    for (const Frame& frame : receiver.get().receive(patience)) append(frames.emplace_back(), frame.bytes);
  }
  for (Bytes& frame : frames) take(fields_of(std::move(frame))[0]);
}

std::uint64_t missing_frames(Receiver& receiver) {
  const link::Statistics& statistics = receiver.get().statistics();
  const std::uint64_t skipped = statistics.skipped_frames.get();
  return skipped - std::min(skipped, statistics.late_frames.get());
}

}  // namespace

void bind_links(nb::module_& module) {
  nb::enum_<link::Kind>(module, "LinkKind")
      .value("acknowledged", link::Kind::acknowledged)
      .value("plain", link::Kind::plain);
  nb::class_<link::Options>(module, "LinkOptions")
      .def(nb::init<>())
      .def_rw("endpoints", &link::Options::endpoints)
      .def_rw("kind", &link::Options::kind)
      .def_rw("timeout", &link::Options::timeout)
      .def_rw("chamber", &link::Options::chamber)
      .def_rw("key", &link::Options::key)
      .def_rw("allowed_keys", &link::Options::allowed_keys)
      .def_rw("server_key", &link::Options::server_key);

  bind_end<link::Sender>(module, "Sender")
      .def("post", post, Unlocked())
      .def(
          "await_sent",
          [](Sender& end, std::size_t most, Duration patience) {
            return end.get().await_sent(most, patience);
          },
          Unlocked())
      .def(
          "await_answers", [](Sender& end, Duration patience) { return end.get().await_answers(patience); },
          Unlocked())
      .def(
          "flush", [](Sender& end) { end.get().flush(); }, Unlocked())
      .def(
          "finish",
          [](Sender& end, std::optional<Duration> patience) {
            end.get().finish(patience.value_or(link::forever));
          },
          nb::arg().none(), Unlocked())
      .def(
          "pending_events", [](Sender& end) { return end.get().pending_events(); }, Unlocked())
      .def("rejected_frames", [](Sender& end) { return end.get().statistics().rejected_frames.get(); });

  bind_end<link::Receiver>(module, "Receiver")
      .def("receive", receive)
      .def(
          "acknowledge_one", [](Receiver& end) { end.get().acknowledge(1); }, Unlocked())
      .def("missing_frames", missing_frames);
}

}  // namespace mdctrig::python
