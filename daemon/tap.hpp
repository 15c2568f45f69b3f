#pragma once

#include <boost/lockfree/spsc_queue.hpp>
#include <thread>

#include "mdctrig/link/sockets.hpp"
#include "mdctrig/link/tap_sender.hpp"

namespace mdctrig::daemon {

/// Serves copies of input frames. Copying and sending are done on threads of low priority, with which the
/// loop shares only a queue without a lock.
class Tap {
 public:
  /// Binds at once.
  explicit Tap(const link::Options& options);

  /// For the loop's thread. The frame is left out unless a reader wants it and the tap is keeping up.
  void offer(const link::SharedBytes& frame, std::uint32_t events);

  /// As bound, with any port that was left open.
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
