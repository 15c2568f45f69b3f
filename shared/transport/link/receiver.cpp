#include "mdctrig/link/receiver.hpp"

#include <algorithm>

#include "mdctrig/io/error.hpp"
#include "mdctrig/link/driver.hpp"
#include "mdctrig/link/inbox.hpp"

namespace mdctrig::link {

class Receiver::State {
 public:
  explicit State(const Options& options)
      : sockets(
            Sockets::open(options, Role::receiver, max_output_frame_bytes, Sockets::OnMismatch::throw_error)),
        timeout_(options.timeout),
        inbox_(make_inbox(options,
                          {.budget = {16384, 32 << 20},
                           .max_frame_bytes = max_output_frame_bytes,
                           .accept = std::bind_front(&State::accept, this)},
                          *sockets)) {}

  std::span<const Frame> receive(Duration patience) {
    // The link starts at the first `receive`, so that all calls of `remember` come before any repeat arrives.
    if (!driver_) driver_.emplace(*sockets, *inbox_, timeout_);
    const auto lock = driver_->lock();
    driver_->run_until([&] { return !arrived_.empty(); }, patience);
    returned_.swap(arrived_);
    arrived_.clear();
    returned_tickets_ = tickets_.size();
    frames_.clear();
    for_each_frame(returned_, [&](const Frame& frame) { frames_.push_back(frame); });
    return frames_;
  }

  void acknowledge(std::size_t frames) {
    if (!driver_) return;
    const auto lock = driver_->lock();
    frames = std::min(frames, returned_tickets_);
    for (const std::optional<Ticket>& ticket : std::span(tickets_).first(frames)) {
      if (ticket) inbox_->acknowledge(*ticket);
    }
    tickets_.erase(tickets_.begin(), tickets_.begin() + frames);
    returned_tickets_ -= frames;
    if (frames != 0) driver_->run_until([] { return true; }, {});
  }

  void reject(std::size_t index, std::string_view why) {
    if (index >= frames_.size() || frames_.size() - index > returned_tickets_)
      throw Error("frame {} of the last receive does not await an answer", index);
    const auto lock = driver_->lock();
    std::optional<Ticket>& ticket = tickets_[returned_tickets_ - (frames_.size() - index)];
    if (ticket) inbox_->reject(*ticket, why, Clock::now());
    ticket.reset();
  }

  void remember(const FrameHeader& header) {
    const auto lock = driver_ ? driver_->lock() : std::unique_lock<std::mutex>();
    inbox_->remember(header, Clock::now());
  }

  const std::unique_ptr<Sockets> sockets;

 private:
  void accept(const Ticket& ticket, const FrameHeader& /*header*/, const SharedBytes& frame, Time now) {
    if (const auto checked = check_frame(frame.bytes, max_output_frame_bytes); !checked)
      return inbox_->reject(ticket, checked.error(), frame.bytes, now);
    append(arrived_, frame.bytes);
    tickets_.emplace_back(ticket);
  }

  Duration timeout_;
  Bytes arrived_;
  Bytes returned_;
  std::vector<Frame> frames_;  ///< Views of `returned_`.
  /// A ticket for each frame that `acknowledge` has not reached, oldest first. A rejected frame's is empty.
  std::vector<std::optional<Ticket>> tickets_;
  std::size_t returned_tickets_ = 0;
  std::unique_ptr<Inbox> inbox_;
  std::optional<Driver> driver_;
};

Receiver::Receiver(Options options) {
  if (options.kind != Kind::tap) options.frame_version = newest_frame_version;
  state_ = std::make_unique<State>(options);
}
Receiver::Receiver(Receiver&&) noexcept = default;
Receiver::~Receiver() = default;

std::span<const Frame> Receiver::receive(Duration patience) { return state_->receive(patience); }
void Receiver::acknowledge(std::size_t frames) { state_->acknowledge(frames); }
void Receiver::reject(std::size_t index, std::string_view why) { state_->reject(index, why); }
void Receiver::remember(const FrameHeader& header) { state_->remember(header); }
const Statistics& Receiver::statistics() const { return state_->sockets->statistics(); }

}  // namespace mdctrig::link
