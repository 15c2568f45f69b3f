// A bare ZeroMQ relay over loopback TCP, with no checks, matching or acknowledgements. Its cost is a lower
// bound on the daemon's. The relay prints its two endpoints, for use by `mdctrig send` and `mdctrig receive`
// with `--link plain`.
#include <fmt/format.h>

#include <zmq.hpp>

#include "mdctrig/link/host.hpp"

namespace {

zmq::socket_t listen(zmq::context_t& context, zmq::socket_type type) {
  constexpr int queued_messages = 64;
  zmq::socket_t socket(context, type);
  socket.set(zmq::sockopt::sndhwm, queued_messages);
  socket.set(zmq::sockopt::rcvhwm, queued_messages);
  socket.bind("tcp://127.0.0.1:*");
  fmt::print("listening on {}\n", socket.get(zmq::sockopt::last_endpoint));
  return socket;
}

}  // namespace

int main() try {
  mdctrig::link::keep_freed_memory();
  zmq::context_t context;
  zmq::socket_t input = listen(context, zmq::socket_type::pull);
  zmq::socket_t output = listen(context, zmq::socket_type::push);
  std::puts("ready");
  std::fflush(stdout);
  for (zmq::message_t message; input.recv(message);) output.send(message, zmq::send_flags::none);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
