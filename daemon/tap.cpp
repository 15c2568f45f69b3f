#include "tap.hpp"

#include <fmt/format.h>

#include <future>

#include "log.hpp"
#include "process.hpp"

namespace mdctrig::daemon {
namespace {

using namespace std::chrono_literals;
using link::Sockets;

/// ZeroMQ's threads take the priority of the thread that opens the sockets.
std::unique_ptr<Sockets> open_at_low_priority(const link::Options& options) {
  const auto open = [&] {
    lower_thread_priority();
    return Sockets::open(options, link::Role::tap, max_input_frame_bytes, Sockets::OnMismatch::keep_trying);
  };
  return std::async(std::launch::async, open).get();
}

}  // namespace

Tap::Tap(const link::Options& options)
    : sockets_(open_at_low_priority(options)),
      endpoints_(sockets_->endpoints().begin(), sockets_->endpoints().end()),
      sender_(options, *sockets_),
      thread_(std::bind_front(&Tap::serve, this)) {}

void Tap::offer(const link::SharedBytes& frame, std::uint32_t events) {
  if (!wanted_ || queued_bytes_ > max_queued_bytes) return;
  queued_bytes_ += frame.bytes.size();
  if (!queue_.push({frame, events})) queued_bytes_ -= frame.bytes.size();
}

void Tap::serve(const std::stop_token& stop) try {
  name_thread("mdctrigd-tap");
  lower_thread_priority();
  while (!stop.stop_requested()) {
    const link::Time now = link::Clock::now();
    queue_.consume_all([&](const Offer& offer) {
      sender_.offer(offer.frame.bytes, offer.events, now);
      queued_bytes_ -= offer.frame.bytes.size();
    });
    const link::Time next = sockets_->pump(sender_, now);
    wanted_ = sender_.wanted();
    // Polling the queue spares the loop a system call to wake this thread.
    sockets_->wait(std::min(next, now + (wanted_ ? 2ms : 250ms)));
  }
} catch (const std::exception& error) {
  wanted_ = false;
  log(Level::error, fmt::format("the tap has failed, and the stream goes on: {}", error.what()));
}

}  // namespace mdctrig::daemon
