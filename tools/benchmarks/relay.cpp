// The floor under the daemon's cost: the same frames through producer, relay and consumer over loopback TCP,
// on bare PUSH and PULL sockets, with no checks, no matching and no acknowledgements. Prints events a second.
#include <fmt/core.h>

#include <thread>
#include <zmq.hpp>

#include "mdctrig/link/sockets.hpp"
#include "mdctrig/stream/replay.hpp"

namespace {

using namespace mdctrig;

/// With a context, and so a network thread, of its own, as each end of a real link has.
struct End {
  End(zmq::socket_type type, int queue) : socket(context, type) {
    socket.set(zmq::sockopt::sndhwm, queue);
    socket.set(zmq::sockopt::rcvhwm, queue);
  }
  std::string bind() {
    socket.bind("tcp://127.0.0.1:*");
    return socket.get(zmq::sockopt::last_endpoint);
  }
  zmq::message_t receive() {
    zmq::message_t message;
    (void)socket.recv(message);
    return message;
  }

  zmq::context_t context;
  zmq::socket_t socket;
};

double events_a_second(const ReplayOptions& options) {
  Replay replay(options);
  const int queue = static_cast<int>(4096 / options.events_per_frame);
  End producer(zmq::socket_type::push, queue);
  End input(zmq::socket_type::pull, queue);
  End output(zmq::socket_type::push, queue);
  End consumer(zmq::socket_type::pull, queue);
  producer.socket.connect(input.bind());
  consumer.socket.connect(output.bind());

  // An empty message ends the stream.
  const std::jthread relaying([&] {
    for (bool more = true; more;) {
      zmq::message_t message = input.receive();
      more = !message.empty();
      output.socket.send(message, zmq::send_flags::none);
    }
  });
  std::jthread consuming([&] {
    while (!consumer.receive().empty()) {
    }
  });
  double events = 0;
  const auto start = replay.play([&](ByteView frames) {
    for_each_frame(frames, [&](const Frame& frame) {
      producer.socket.send(zmq::const_buffer(frame.bytes.data(), frame.bytes.size()));
      events += frame.header.events;
    });
  });
  producer.socket.send(zmq::const_buffer());
  consuming.join();
  return events / std::chrono::duration<double>(Replay::Clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4)
    throw std::invalid_argument("usage: mdctrig-bench-relay EVENTS.hits EVENTS_PER_FRAME REPEAT");
  link::keep_freed_memory();
  const ReplayOptions options{
      .path = argv[1],
      .repeat = std::stoul(argv[3]),
      .events_per_frame = std::clamp<std::size_t>(std::stoul(argv[2]), 1, max_frame_events)};
  fmt::print("{:.0f}\n", events_a_second(options));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
