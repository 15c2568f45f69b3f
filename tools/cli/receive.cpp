#include <fmt/ranges.h>

#include <csignal>

#include "commands.hpp"
#include "interrupt.hpp"
#include "mdctrig/event/event_summary.hpp"
#include "mdctrig/link/flags.hpp"
#include "mdctrig/link/receiver.hpp"
#include "mdctrig/link/sockets.hpp"
#include "mdctrig/recording/recorder.hpp"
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

struct Totals {
  std::uint64_t frames = 0;
  RowCounts rows;
  std::uint64_t rejected_frames = 0;
  std::uint64_t unfit_in_a_row = 0;

  std::uint64_t events() const { return rows[Table::events]; }
};

void summarise(const Totals& total, const link::Statistics& link) {
  fmt::print("received {} events in {} frames, with {}\n", total.events(), total.frames,
             fmt::join(total.rows.describe(content::segments), " and "));
  if (total.rejected_frames != 0) fmt::print("{} frames were rejected\n", total.rejected_frames);
  if (link.repeated_frames.get() != 0)
    fmt::print("{} repeated frames were dropped\n", link.repeated_frames.get());
  if (link.skipped_frames.get() > link.late_frames.get()) {
    fmt::print(stderr,
               "warning: {} frames are missing: the plain link lost them, or another receiver has them\n",
               link.skipped_frames.get() - link.late_frames.get());
  }
}

/// Stores the frames that have arrived, in groups, and waits for the disk once for each group. A group is
/// much smaller than the link's credit, so senders can use the credit that one group frees while the next
/// group is written.
///
/// Throws once the files seem unable to hold the stream at all. The frames then stay with their sender, for
/// another receiver to store. A plain link's sender keeps no copy, so on a plain link such frames go to the
/// file of rejected frames instead.
void store_next(link::Receiver& receiver, Recorder& recorder, const ReceiveOptions& options, Totals& stored) {
  constexpr std::size_t group_bytes = 8 << 20;
  constexpr std::size_t most_unfit_in_a_row = 16;
  const std::span<const Frame> frames = receiver.receive(std::chrono::milliseconds(100));
  for (std::size_t next = 0; next < frames.size() && stored.events() < options.events;) {
    const std::size_t first = next;
    Totals total = stored;
    std::vector<std::pair<std::size_t, Objection>> unfit;
    for (std::size_t bytes = 0;
         next < frames.size() && total.events() < options.events && bytes < group_bytes; ++next) {
      const FrameHeader& header = frames[next].header;
      if (auto objection = recorder.add(frames[next])) {
        unfit.emplace_back(next, std::move(*objection));
        ++total.rejected_frames;
        ++total.unfit_in_a_row;
        continue;
      }
      bytes += header.size;
      total.frames += 1;
      total.rows.add(header);
      total.unfit_in_a_row = 0;
    }
    const auto leave = [&] {
      throw Error("cannot store what comes, and so leaving it to another receiver: {}",
                  unfit.back().second.reason);
    };
    const bool stuck = options.link.kind != link::Kind::plain && total.frames == stored.frames;
    const bool for_long = total.unfit_in_a_row >= most_unfit_in_a_row;
    if (stuck && !unfit.back().second.to_an_event && (total.frames == 0 || for_long)) leave();
    // A frame with an event that cannot be stored is always rejected. Otherwise the frame would be sent
    // again, and would stop each later receiver too.
    for (const auto& [index, objection] : unfit) receiver.reject(index, objection.reason);
    if (stuck && for_long) leave();
    recorder.commit();
    receiver.acknowledge(next - first);
    stored = total;
  }
}

void receive(ReceiveOptions options) {
  if (options.recorder.events.empty() && !options.discard)
    throw Error("give -o FILE, or --discard to keep nothing");
  link::keep_freed_memory();
  catch_interrupts();
  // With these signals ignored, reaching the file size limit or writing to a closed pipe is an ordinary write
  // error, like a full disk.
  for (const int signal : {SIGXFSZ, SIGPIPE}) std::signal(signal, SIG_IGN);
  options.recorder.appending.should_stop = [] { return interrupted.load(); };
  if (RecorderOptions& files = options.recorder; options.link.kind == link::Kind::plain)
    files.rejected =
        (files.events.empty() ? std::ranges::max(files.results.values) : files.events) + ".rejected.hits";

  link::Receiver receiver(options.link);
  Totals total;
  try {
    Recorder recorder(options.recorder, [&](const FrameHeader& stored) { receiver.remember(stored); });
    for (const std::string& note : recorder.notes()) fmt::print(stderr, "{}\n", note);
    const WaitNotice notice([&] { return absent_peer(options.link, receiver.statistics()); });
    while (total.events() < options.events && !interrupted) store_next(receiver, recorder, options, total);
    recorder.finish();
    summarise(total, receiver.statistics());
    if (recorder.repeated_events() != 0)
      fmt::print("{} events were in the CSV already\n", recorder.repeated_events());
    print_events_without_rows(recorder.events_without_rows());
    if (total.frames == 0 && total.rejected_frames != 0)
      throw Error("no frame could be stored; all are in {}", options.recorder.rejected);
  } catch (const Stopped& stopped) {
    fmt::print(stderr, "{}\n", stopped.what());
    summarise(total, receiver.statistics());
  }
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
  add_result_flags(command, files.results, "append");
  command.add_option("--events", options->events, "End with the frame that brings the events to this many")
      ->check(number_within(0, 1e18));
  command.add_flag("--sync,!--no-sync", files.appending.sync,
                   "Whether to wait for the disk before acknowledging (default: yes)");
  link::add_link_flags(command, options->link);
  command.callback([options] { receive(*options); });
}

}  // namespace mdctrig::cli
