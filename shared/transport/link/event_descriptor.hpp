#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <system_error>

namespace mdctrig::link {

/// An eventfd, with which any thread can wake a thread that waits in `poll`.
class EventDescriptor {
 public:
  EventDescriptor() : descriptor_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
  }
  EventDescriptor(const EventDescriptor&) = delete;
  ~EventDescriptor() { ::close(descriptor_); }

  /// Readable from `signal` until `clear`.
  int get() const { return descriptor_; }
  void signal() const { eventfd_write(descriptor_, 1); }
  /// Resets the event, and returns whether it had been signalled.
  bool clear() const {
    eventfd_t count = 0;
    return eventfd_read(descriptor_, &count) == 0;
  }

 private:
  int descriptor_;
};

}  // namespace mdctrig::link
