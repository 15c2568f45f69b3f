// A segment combiner in outline: prints the segments of the next 1000 events that the trigger puts out.
#include <mdctrig/io/error.hpp>
#include <mdctrig/link/receiver.hpp>

int main(int argc, char** argv) try {
  using namespace mdctrig;
  link::Receiver receiver({.endpoints = {argc > 1 ? argv[1] : "tcp://127.0.0.1:5556"}});

  for (std::size_t events = 0; events < 1000;) {
    for (const Frame& frame : receiver.receive()) {
      if (!frame.has(content::segments)) throw Error("the trigger forwards no segments");
      for (std::size_t event = 0; event < frame.header.events; ++event, ++events)
        for (auto segment = frame.segment_begin[event]; segment < frame.segment_begin[event + 1]; ++segment)
          fmt::print("event {} superlayer {} column {}\n", frame.numbers[event],
                     superlayer_of(frame.segment_windows[segment]),
                     column_of(frame.segment_windows[segment]));
    }
    if (std::fflush(stdout) != 0) throw Error("cannot write the output");
    receiver.acknowledge();  // Only now may the senders forget these frames.
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "consumer: {}\n", error.what());
  return 1;
}
