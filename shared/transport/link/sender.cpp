#include "mdctrig/link/sender.hpp"

#include <utility>

#include "mdctrig/io/error.hpp"
#include "mdctrig/link/driver.hpp"
#include "mdctrig/link/outbox.hpp"

namespace mdctrig::link {

class Sender::State {
 public:
  State(const Options& options, Duration patience)
      : sockets(
            Sockets::open(options, Role::sender, max_output_frame_bytes, Sockets::OnMismatch::throw_error)),
        plain_(options.kind == Kind::plain),
        patience_(patience),
        outbox_(make_outbox(options, {.settled = std::bind_front(&State::settled, this)}, *sockets)),
        driver_(*sockets, *outbox_, options.timeout) {}

  void send(ByteView frames) {
    const auto lock = driver_.lock();
    outbox_->add(stamped_copy(frames), {}, Clock::now());
    wait([&] { return outbox_->all_sent(); });
  }

  void flush() {
    const auto lock = driver_.lock();
    wait([&] { return outbox_->held() == Load{}; });
  }

  void post(ByteView frames) {
    const auto lock = driver_.lock();
    outbox_->add(stamped_copy(frames), {}, Clock::now());
    driver_.run_until([] { return true; }, {});
  }

  bool await(const std::function<bool(const Outbox&)>& done, Duration patience) {
    const auto lock = driver_.lock();
    return driver_.run_until([&] { return done(*outbox_); }, patience);
  }

  std::uint64_t pending_events() {
    const auto lock = driver_.lock();
    return outbox_->held().events;
  }

  void finish(std::optional<Duration> linger = std::nullopt) {
    flush();
    if (!driver_.close(plain_ ? linger.value_or(patience_) : std::chrono::milliseconds(500)) && plain_) {
      throw Error("the receiver stopped reading, and the last frames were not sent");
    }
  }

  const std::unique_ptr<Sockets> sockets;
  const std::uint64_t source = random_id();

 private:
  SendBuffer stamped_copy(ByteView frames) {
    SendBuffer copy;
    copy.bytes.reserve(frames.size() + frames.size() / 8 + 32);  // With room for the link's headers.
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    std::uint64_t sequence = outbox_->next_id();
    for (ByteView rest = frames; !rest.empty();) {
      auto checked = check_header(rest, max_output_frame_bytes);
      if (checked && checked->size > rest.size()) checked = std::unexpected(FrameFault::cut);
      if (!checked) throw Error("cannot send a frame that {}", describe(checked.error()));
      FrameHeader& header = *checked;
      if (plain_ && header.size > max_input_frame_bytes) {
        throw Error("cannot send a frame of {} bytes on a plain link: the limit is 4 MiB", header.size);
      }
      header.source = source;
      header.sequence = sequence++;
      header.lowest_pending = plain_ ? 0 : outbox_->lowest_pending();
      header.created_ns = now.count();
      restamp(copy.copy_frame(rest.first(header.size)), header);
      rest = rest.subspan(header.size);
    }
    return copy;
  }

  void settled(const Ticket& origin, std::optional<std::string_view> rejection) {
    if (rejection && rejection_.empty()) {
      rejection_ = fmt::format("frame {} was rejected: {}", origin.sequence, *rejection);
    }
  }

  void wait(const std::function<bool()>& done) {
    for (Load before = outbox_->held();
         !driver_.run_until([&] { return done() || !rejection_.empty(); }, patience_);) {
      if (outbox_->held() != before) {
        before = outbox_->held();
        continue;
      }
      throw Error(
          "gave up with {} events not delivered: {}", before.events,
          sockets->statistics().peers.get() == 0 ? "no receiver is connected" : "no receiver answers");
    }
    if (!rejection_.empty()) throw Error("{}", std::exchange(rejection_, {}));
  }

  bool plain_;
  Duration patience_;
  std::string rejection_;  ///< The first rejection that has not been reported to the caller.
  std::unique_ptr<Outbox> outbox_;
  Driver driver_;
};

Sender::Sender(const Options& options, Duration patience)
    : state_(std::make_unique<State>(options, patience)) {}
Sender::Sender(Sender&&) noexcept = default;
Sender::~Sender() = default;

void Sender::send(ByteView frames) { state_->send(frames); }
void Sender::flush() { state_->flush(); }
void Sender::finish() { state_->finish(); }
void Sender::post(ByteView frames) { state_->post(frames); }
bool Sender::await_sent(std::size_t most_unsent, Duration patience) {
  return state_->await([=](const Outbox& outbox) { return outbox.unsent() <= most_unsent; }, patience);
}
bool Sender::await_answers(Duration patience) {
  return state_->await([](const Outbox& outbox) { return outbox.held() == Load{}; }, patience);
}
void Sender::finish(Duration patience) { state_->finish(patience); }
std::uint64_t Sender::pending_events() const { return state_->pending_events(); }
std::uint64_t Sender::source() const { return state_->source; }
const Statistics& Sender::statistics() const { return state_->sockets->statistics(); }

}  // namespace mdctrig::link
