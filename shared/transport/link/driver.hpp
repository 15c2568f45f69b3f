#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "mdctrig/link/sockets.hpp"

namespace mdctrig::link {

/// Runs an End for a program that has no event loop. The program's own thread does the work while it is
/// inside a call. Between calls, a background thread sends heartbeats and reconnects.
class Driver {
 public:
  /// `sockets` and `end` must outlive the driver, and may be used only while holding `lock()`.
  Driver(Sockets& sockets, End& end, Duration timeout);
  ~Driver();

  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }
  /// Pumps the sockets at least once, and until `done`. Returns false if `patience` runs out first. The
  /// caller must hold the lock.
  bool run_until(const std::function<bool()>& done, Duration patience);
  /// Says goodbye and closes the sockets, as Sockets::close does. The caller must not hold the lock.
  bool close(Duration patience);

 private:
  void keep_alive(const std::stop_token& stop, Duration period);

  Sockets& sockets_;
  End& end_;
  std::mutex mutex_;
  std::exception_ptr failure_;  ///< An exception from the heartbeat thread, which the next call throws.
  bool closed_ = false;
  std::jthread heartbeat_thread_;
};

}  // namespace mdctrig::link
