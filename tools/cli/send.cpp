#include "commands.hpp"
#include "mdctrig/link/flags.hpp"
#include "mdctrig/link/sender.hpp"
#include "mdctrig/link/sockets.hpp"
#include "mdctrig/recording/replay.hpp"
#include "options.hpp"
#include "wait_notice.hpp"

namespace mdctrig::cli {
namespace {

struct SendOptions {
  ReplayOptions replay;
  link::Options link;
  link::Duration patience = link::forever;
};

/// Opens the file. An error here comes before any event is sent, and its message says so.
Replay open_replay(const ReplayOptions& options) try { return Replay(options); } catch (const Error& error) {
  throw Error("sent no events: {}", error.what());
}

void send(SendOptions& options) {
  link::keep_freed_memory();
  Replay replay = open_replay(options.replay);
  options.link.chamber = replay.chamber();
  link::Sender sender(options.link, options.patience);
  const link::Statistics& total = sender.statistics();
  const WaitNotice notice([&]() -> std::string {
    if (options.patience != link::forever) return {};  // With --give-up, its error gives the reason instead.
    if (total.peers.get() != 0 && total.frames.get() == 0)
      return "connected, and waiting for a first acknowledgement: does a consumer receive from the daemon?";
    return absent_peer(options.link, total);
  });
  link::Time start;
  try {
    start = replay.play([&](ByteView frames) { sender.send(frames); });
  } catch (const BrokenOff& error) {
    sender.finish();
    throw Error("sent {} events, and no more: {}", total.events.get(), error.what());
  }
  sender.finish();

  const double seconds = std::chrono::duration<double>(link::Clock::now() - start).count();
  fmt::print("sent {} events in {} frames, {}, in {:.3f} s: {:.0f} events/s\n", total.events.get(),
             total.frames.get(),
             options.link.kind == link::Kind::plain ? "unacknowledged" : "all acknowledged", seconds,
             static_cast<double>(total.events.get()) / seconds);
  if (const std::uint64_t resent = total.resent_lost.get() + total.resent_overdue.get(); resent != 0) {
    fmt::print("{} frames were sent again\n", resent);
  }
}

}  // namespace

void add_send(CLI::App& app) {
  const auto options = std::make_shared<SendOptions>();
  ReplayOptions& replay = options->replay;
  CLI::App& command =
      *app.add_subcommand("send", "Stream an event file to a daemon, until all is acknowledged");
  add_file_flag(command, "input", replay.path, "A .hits or .csv file")->required();
  link::add_endpoint_flag(command, "--to", options->link, "A daemon's input, such as tcp://127.0.0.1:5555")
      ->required();
  command.add_option("--rate", replay.rate_hz, "Events a second (default: as fast as they are taken)")
      ->type_name("HZ")
      ->check(number_within(0.001, 1e10));
  command
      .add_option("--repeat", replay.repeat,
                  "Send the file this many times, with its event numbers as they are")
      ->check(number_within(1, 1e15))
      ->capture_default_str();
  command.add_option("--events-per-frame", replay.events_per_frame, "At most this many events in a frame")
      ->check(number_within(1, max_frame_events))
      ->capture_default_str();
  link::add_duration_flag(command, "--give-up", options->patience, std::chrono::seconds(1), 0.001, 1e7,
                          "Fail after this many seconds without progress (default: wait for ever)");
  link::add_link_flags(command, options->link);
  add_read_flags(command, replay.reading);
  add_as_raw_flag(command, replay.reading);
  command.callback([options] { send(*options); });
}

}  // namespace mdctrig::cli
