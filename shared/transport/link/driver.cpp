#include "mdctrig/link/driver.hpp"

#include <algorithm>
#include <utility>

#include "mdctrig/io/error.hpp"

namespace mdctrig::link {

using namespace std::chrono_literals;

Driver::Driver(Sockets& sockets, End& end, Duration timeout)
    : sockets_(sockets), end_(end), heartbeat_thread_([this, timeout](const std::stop_token& stop) {
        keep_alive(stop, std::min<Duration>(timeout / 8, 50ms));
      }) {}

Driver::~Driver() { close(500ms); }

bool Driver::run_until(const std::function<bool()>& done, Duration patience) {
  if (closed_) throw Error("the link is closed");
  if (failure_) std::rethrow_exception(failure_);
  Time now = Clock::now();
  const Time deadline = now + std::min(patience, never - now);
  for (;; now = Clock::now()) {
    const Time next = std::min(sockets_.pump(end_, now), deadline);
    if (done()) return true;
    if (now >= deadline) return false;
    sockets_.wait(next);
  }
}

bool Driver::close(Duration patience) {
  if (std::exchange(closed_, true)) return true;
  heartbeat_thread_ = {};
  end_.leave(Clock::now());
  return sockets_.close(patience);
}

void Driver::keep_alive(const std::stop_token& stop, Duration period) {
  std::mutex idle;
  std::unique_lock sleeping(idle);
  std::condition_variable_any alarm;
  while (!alarm.wait_for(sleeping, stop, period, [&] { return stop.stop_requested(); })) {
    const std::unique_lock turn(mutex_, std::try_to_lock);
    if (!turn || failure_) continue;
    try {
      sockets_.pump(end_, Clock::now());
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
}

}  // namespace mdctrig::link
