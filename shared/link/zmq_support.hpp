// Private to sockets.cpp: cppzmq without waiting, and without surprises from signals.
#pragma once

#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <zmq.hpp>

namespace mdctrig::link {

/// Joins the descriptors of several sockets into one.
class Epoll {
 public:
  Epoll() : descriptor_(epoll_create1(EPOLL_CLOEXEC)) {
    if (descriptor_ < 0) throw zmq::error_t();
  }
  Epoll(const Epoll&) = delete;
  ~Epoll() { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }
  /// `check` will raise `flag` when ZeroMQ has news for the socket.
  void watch(const zmq::socket_t& socket, bool& flag) const {
    epoll_event event{.events = EPOLLIN, .data = {.ptr = &flag}};
    if (epoll_ctl(descriptor_, EPOLL_CTL_ADD, descriptor_of(socket), &event) != 0) throw zmq::error_t();
    flag = true;
  }
  void forget(const zmq::socket_t& socket) const {
    epoll_ctl(descriptor_, EPOLL_CTL_DEL, descriptor_of(socket), nullptr);
  }
  void check() const {
    std::array<epoll_event, 64> events;
    const int count = epoll_wait(descriptor_, events.data(), events.size(), 0);
    for (int i = 0; i < count; ++i) *static_cast<bool*>(events[i].data.ptr) = true;
  }

 private:
  /// Without cppzmq, which may throw, since destructors need it.
  static int descriptor_of(const zmq::socket_t& socket) {
    int descriptor = -1;
    std::size_t size = sizeof descriptor;
    zmq_getsockopt(const_cast<void*>(socket.handle()), ZMQ_FD, &descriptor, &size);
    return descriptor;
  }

  int descriptor_;
};

/// A signal handler in the host program can interrupt even a call that does not wait.
template <class Call>
auto uninterrupted(Call call) {
  for (;;) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

inline bool receive(zmq::socket_t& socket, zmq::message_t& message) {
  return uninterrupted([&] { return socket.recv(message, zmq::recv_flags::dontwait); }).has_value();
}

/// False if the peer is full or gone.
template <class Part>
bool send_part(zmq::socket_t& socket, Part&& part, bool more) {
  const auto flags = zmq::send_flags::dontwait | (more ? zmq::send_flags::sndmore : zmq::send_flags::none);
  try {
    return uninterrupted([&] { return socket.send(part, flags); }).has_value();
  } catch (const zmq::error_t& error) {
    if (error.num() != EHOSTUNREACH) throw;
    return false;
  }
}

}  // namespace mdctrig::link
