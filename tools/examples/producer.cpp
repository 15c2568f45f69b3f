// An event builder in outline: sends 1000 events, each with one straight track, to the trigger.
#include <mdctrig/chamber/chamber.hpp>
#include <mdctrig/event/frame_builder.hpp>
#include <mdctrig/io/error.hpp>
#include <mdctrig/link/sender.hpp>
#include <ranges>

int main(int argc, char** argv) try {
  using namespace mdctrig;
  const Chamber& chamber = stcf_chamber();
  link::Sender sender({.endpoints = {argc > 1 ? argv[1] : "tcp://127.0.0.1:5555"}, .chamber = chamber.id()});

  FrameBuilder builder({.chamber = chamber.id()}, /*events_per_frame=*/64);
  Bytes frames;
  for (int event = 0; event < 1000; ++event) {
    std::vector<Hit> hits;
    for (const auto [layer, geometry] : std::views::enumerate(chamber.layers()))
      hits.push_back({make_wire(layer, geometry.wires * event / 1000)});
    builder.add(/*run=*/1, event, /*flags=*/0, hits, frames);
    if (!frames.empty()) sender.send(frames);  // Waits while the trigger has no room.
    frames.clear();
  }
  builder.flush(frames);
  sender.send(frames);
  sender.finish();
  fmt::print("every event is acknowledged\n");
} catch (const std::exception& error) {
  fmt::print(stderr, "producer: {}\n", error.what());
  return 1;
}
