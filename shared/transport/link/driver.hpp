#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "mdctrig/link/sockets.hpp"

namespace mdctrig::link {

/// Runs an End for a program that has no event loop. The program's own thread does the work while it is
/// inside a call. Between calls, another thread sees to heartbeats and reconnection.
class Driver {
 public:
  /// Both outlive the driver, and are used only under `lock`.
  Driver(Sockets& sockets, End& end, Duration timeout);
  ~Driver();

  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }
  /// With the lock held: pumps once, then until `done`. False if `patience` ran out first.
  bool run_until(const std::function<bool()>& done, Duration patience);
  /// Without the lock: says goodbye and closes the sockets, as Sockets::close does.
  bool close(Duration patience);

 private:
  void keep_alive(const std::stop_token& stop, Duration period);

  Sockets& sockets_;
  End& end_;
  std::mutex mutex_;
  std::exception_ptr failure_;  ///< The heartbeat thread's, for the next call to throw.
  bool closed_ = false;
  std::jthread heartbeat_thread_;
};

}  // namespace mdctrig::link
