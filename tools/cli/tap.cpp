#include "commands.hpp"
#include "interrupt.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/frame_builder.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/link/flags.hpp"
#include "mdctrig/link/receiver.hpp"
#include "wait_notice.hpp"

namespace mdctrig::cli {
namespace {

struct TapOptions {
  link::Options link{.kind = link::Kind::tap};
  std::string output;
  std::uint64_t events = 10'000;
};

void tap(const TapOptions& options) {
  EventWriter writer(options.output);
  link::Receiver receiver(options.link);
  catch_interrupts();
  const WaitNotice notice([&]() -> std::string {
    const link::Statistics& link = receiver.statistics();
    return link.peers.get() != 0 && link.frames.get() == 0
               ? "connected, and waiting for the daemon to get events"
               : absent_peer(options.link, link);
  });

  FrameBuilder builder({});
  Bytes built;
  const auto write_built = [&] {
    for_each_frame(built, [&](const Frame& frame) { writer.write(frame); });
    built.clear();
  };
  std::uint64_t events = 0;
  while (events < options.events && !interrupted) {
    for (const Frame& frame : receiver.receive(std::chrono::milliseconds(100))) {
      for (std::size_t event = 0; event < frame.header.events && events < options.events; ++event, ++events)
        builder.add(frame, event, built);
    }
    write_built();
    receiver.acknowledge();
  }
  if (events == 0) throw Error("stopped before any event came, so {} was not written", options.output);
  builder.flush(built);
  write_built();
  writer.commit();
  fmt::print("copied {} input events to {}\n", events, options.output);
}

}  // namespace

void add_tap(CLI::App& app) {
  const auto options = std::make_shared<TapOptions>();
  CLI::App& command = *app.add_subcommand(
      "tap", "Copy some of a running daemon's input events, and take none from the stream");
  link::add_endpoint_flag(command, "--from", options->link,
                          "A daemon's --tap, such as ipc:///run/mdctrig/gpu0/tap")
      ->required();
  add_output_flag(command, "-o,--output", options->output, "The .hits or .csv file to write")->required();
  command.add_option("--events", options->events, "How many to copy; Ctrl-C keeps those so far")
      ->check(number_within(1, 1e18))
      ->capture_default_str();
  link::add_connection_flags(command, options->link);
  command.callback([options] { tap(*options); });
}

}  // namespace mdctrig::cli
