#include <csignal>

#include "commands.hpp"
#include "mdctrig/link/flags.hpp"
#include "mdctrig/link/receiver.hpp"
#include "mdctrig/link/sockets.hpp"
#include "mdctrig/stream/recorder.hpp"
#include "outputs.hpp"
#include "wait_notice.hpp"

namespace mdctrig::cli {
namespace {

struct ReceiveOptions {
  link::Options link;
  RecorderOptions recorder;
  bool discard = false;
  std::uint64_t events = UINT64_MAX;
};

std::atomic<bool> interrupted = false;

struct Totals {
  std::uint64_t frames = 0;
  std::uint64_t events = 0;
  std::uint64_t hits = 0;
  std::uint64_t segments = 0;
};

void summarise(const Totals& total, const link::Statistics& link) {
  fmt::print("received {} events in {} frames, with {} hits and {} segments\n", total.events, total.frames,
             total.hits, total.segments);
  if (link.repeated_frames.get() != 0)
    fmt::print("{} repeated frames were dropped\n", link.repeated_frames.get());
  if (link.skipped_frames.get() > link.late_frames.get()) {
    fmt::print(stderr,
               "warning: {} frames are missing: the plain link lost them, or another receiver has them\n",
               link.skipped_frames.get() - link.late_frames.get());
  }
}

void receive(const ReceiveOptions& options) {
  const RecorderOptions& files = options.recorder;
  if (files.events.empty() && !options.discard) throw Error("give -o FILE, or --discard to keep nothing");
  link::keep_freed_memory();
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
  std::signal(SIGXFSZ, SIG_IGN);  // A file at its limit is then an error like a full disk.

  link::Receiver receiver(options.link);
  Recorder recorder(files, [&](const FrameHeader& stored) { receiver.remember(stored); });
  for (const std::string& note : recorder.notes()) fmt::print(stderr, "{}\n", note);
  const WaitNotice notice([&] { return absent_peer(options.link, receiver.statistics()); });
  Totals total;
  while (total.events < options.events && !interrupted) {
    const std::span<const Frame> frames = receiver.receive(std::chrono::milliseconds(100));
    std::size_t wanted = 0;
    for (; wanted < frames.size() && total.events < options.events; ++wanted) {
      const FrameHeader& header = frames[wanted].header;
      total = {total.frames + 1, total.events + header.events, total.hits + header.hits,
               total.segments + header.segments};
    }
    recorder.append(frames.first(wanted));
    receiver.acknowledge(wanted);
  }
  recorder.finish();
  summarise(total, receiver.statistics());
}

}  // namespace

void add_receive(CLI::App& app) {
  const auto options = std::make_shared<ReceiveOptions>();
  RecorderOptions& files = options->recorder;
  CLI::App& command = *app.add_subcommand("receive", "Store a daemon's output, until SIGINT or --events");
  link::add_endpoint_flag(command, "--from", options->link, "A daemon's output, such as tcp://127.0.0.1:5556")
      ->required();
  add_output_flag(command, "-o,--output", files.events, "The .hits or .csv file to append to");
  command.add_flag("--discard", options->discard, "Acknowledge events without storing them")
      ->excludes("--output");
  add_output_flag(command, "--segments", files.segments, "Also append the segments to this CSV");
  command.add_option("--events", options->events, "End with the frame that brings the events to this many")
      ->check(number_within(0, 1e18));
  command.add_flag("--sync", files.sync,
                   "Acknowledge only what is on the disk, so that it survives a power cut too");
  link::add_link_flags(command, options->link);
  command.callback([options] { receive(*options); });
}

}  // namespace mdctrig::cli
