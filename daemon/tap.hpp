#pragma once

#include <boost/lockfree/spsc_queue.hpp>
#include <thread>

#include "mdctrig/link/sockets.hpp"
#include "mdctrig/link/tap_sender.hpp"

namespace mdctrig::daemon {

/// Serves copies of input frames. Low-priority threads do the copying and sending, and share only a lock-free
/// queue with the event loop.
class Tap {
 public:
  /// Binds at once.
  explicit Tap(const link::Options& options);

  /// Called on the loop's thread. The frame is skipped unless a reader has credit and the tap is keeping up.
  void offer(const link::SharedBytes& frame, std::uint32_t events);

  /// The endpoints as bound, with the real port in place of any wildcard.
  const std::vector<link::Endpoint>& endpoints() const { return endpoints_; }
  const link::Statistics& statistics() const { return sockets_->statistics(); }

 private:
  struct Offer {
    link::SharedBytes frame;
    std::uint32_t events = 0;
  };
  static constexpr std::size_t max_queued_frames = 4096;
  static constexpr std::size_t max_queued_bytes = 8 << 20;

  void serve(const std::stop_token& stop);

  std::unique_ptr<link::Sockets> sockets_;
  std::vector<link::Endpoint> endpoints_;
  link::TapSender sender_;
  boost::lockfree::spsc_queue<Offer> queue_{max_queued_frames};
  std::atomic<std::size_t> queued_bytes_ = 0;
  std::atomic<bool> wanted_ = false;
  std::jthread thread_;
};

}  // namespace mdctrig::daemon
