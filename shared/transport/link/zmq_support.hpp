// Private to sockets.cpp: wrappers for cppzmq that never block, and that retry calls interrupted by a signal.
#pragma once

#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <zmq.hpp>

#include "mdctrig/link/end.hpp"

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
  /// Makes `check` set `flag` whenever the descriptor is readable. Also sets `flag` now.
  void watch(int descriptor, bool& flag) const {
    epoll_event event{.events = EPOLLIN, .data = {.ptr = &flag}};
    if (epoll_ctl(descriptor_, EPOLL_CTL_ADD, descriptor, &event) != 0) throw zmq::error_t();
    flag = true;
  }
  void watch(const zmq::socket_t& socket, bool& flag) const { watch(descriptor_of(socket), flag); }
  void forget(const zmq::socket_t& socket) const {
    epoll_ctl(descriptor_, EPOLL_CTL_DEL, descriptor_of(socket), nullptr);
  }
  void check() const {
    std::array<epoll_event, 64> events;
    const int count = epoll_wait(descriptor_, events.data(), events.size(), 0);
    for (int i = 0; i < count; ++i) *static_cast<bool*>(events[i].data.ptr) = true;
  }

 private:
  /// Uses the C interface, because destructors call this and cppzmq may throw.
  static int descriptor_of(const zmq::socket_t& socket) {
    int descriptor = -1;
    std::size_t size = sizeof descriptor;
    zmq_getsockopt(const_cast<void*>(socket.handle()), ZMQ_FD, &descriptor, &size);
    return descriptor;
  }

  int descriptor_;
};

/// Repeats `call` after EINTR. The host program's signal handlers can interrupt even a non-blocking call.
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

/// ZeroMQ passes messages up to this size through buffers of its own, which several messages share.
inline constexpr std::size_t zmq_buffer_bytes = 8192;

inline zmq::message_t joined_message(std::span<const ByteView> pieces) {
  std::size_t size = 0;
  for (const ByteView piece : pieces) size += piece.size();
  zmq::message_t message(size);
  auto* place = message.data<std::byte>();
  for (const ByteView piece : pieces) place = std::ranges::copy(piece, place).out;
  return message;
}

/// Makes a message that shares ownership of the bytes. A small message is copied instead, so that it does not
/// keep a large buffer alive.
inline zmq::message_t to_message(const SharedBytes& shared) {
  if (shared.bytes.size() <= zmq_buffer_bytes) return joined_message({&shared.bytes, 1});
  using Owner = std::shared_ptr<const void>;
  const auto release = [](void* /*bytes*/, void* owner) { delete static_cast<Owner*>(owner); };
  return {const_cast<std::byte*>(shared.bytes.data()), shared.bytes.size(), release, new Owner(shared.owner)};
}

/// Returns a message's bytes, aligned to 8. A small message is copied, since it lies in a buffer shared with
/// others.
inline SharedBytes from_message(zmq::message_t& message) {
  const ByteView bytes{message.data<std::byte>(), message.size()};
  const bool aligned = reinterpret_cast<std::uintptr_t>(bytes.data()) % 8 == 0;
  if (bytes.size() <= zmq_buffer_bytes || !aligned) return SharedBytes::copy_of(bytes);
  const auto owner = std::make_shared<zmq::message_t>();
  owner->copy(message);  // Shares the bytes. Unlike a move, it leaves `message` its peer's address.
  return {bytes, owner};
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
