#include "event_loop.hpp"

// Boost 1.74's Asio uses std::exchange without including it.
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>

#include "log.hpp"
#include "mdctrig/io/error.hpp"
#include "monitoring.hpp"
#include "pipeline.hpp"
#include "process.hpp"
#include "reload.hpp"

namespace mdctrig::daemon {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using boost::system::error_code;
using Descriptor = asio::posix::stream_descriptor;

void announce_link(std::string_view name, std::span<const link::Endpoint> endpoints,
                   const link::Options& options) {
  constexpr std::array kinds{"acknowledged", "plain", "copies"};
  std::string text = fmt::format("{}: {}", name, kinds.at(std::to_underlying(options.kind)));
  if (!options.key.empty()) text += ", CURVE";
  for (const link::Endpoint& endpoint : endpoints)
    text += (endpoint.side == link::Side::bind ? ", listening on " : ", connecting to ") + endpoint.address;
  log(Level::info, text);
  for (const link::Endpoint& endpoint : endpoints) {
    if (endpoint.side != link::Side::bind || endpoint.is_local() || !options.key.empty()) continue;
    log(Level::warning, fmt::format("any host that reaches {} may use it; see --key", endpoint.address));
  }
}

/// Turns descriptors, signals and timers into calls of the pipeline and the reloader. The loop waits for
/// nothing else: any work that can block goes to a BackgroundThread.
class EventLoop {
 public:
  EventLoop(const Settings& settings, const Backend& backend, RuleLoader& loader, const LoadResult& first)
      : settings_(settings),
        backend_(backend),
        loader_(loader),
        chamber_(first.rule->chamber()),
        rejects_(settings.reject_directory.path),
        pipeline_(settings, backend_, first.rule, metrics_, rejects_),
        reloader_({.start_attempt = [this] { start_reload(); },
                   .apply = [this](const LoadResult& result) { apply(result); },
                   .all_done = [this] { report(state_.draining ? "" : "READY=1\n"); }}),
        signals_(loop_, signal_descriptor({SIGHUP, SIGTERM, SIGINT})) {
    state_.apply(first, settings_, metrics_);
    start_monitoring();
  }

  void announce(const LoadResult& first, std::string_view backend) {
    show(first);
    if (!settings_.runtime_directory.empty()) publish_report(settings_.runtime_directory, first);
    log(Level::info, fmt::format("mdctrigd " MDCTRIG_VERSION "; {}", first.report));
    log(Level::info, fmt::format("backend {}; {} threads", backend, settings_.threads));
    warn_unless_stored();
    if (!pipeline_.workers().pinned()) {
      log(Level::warning, fmt::format("cannot lock {} MiB of batch memory, so it may be swapped out; raise "
                                      "LimitMEMLOCK (ulimit -l)",
                                      (settings_.threads * sizeof(BatchMemory) >> 20) + 1));
    }
    announce_link("input", pipeline_.input().endpoints(), settings_.input);
    announce_link("output", pipeline_.output().endpoints(), settings_.output);
    if (const Tap* tap = pipeline_.tap()) announce_link("tap", tap->endpoints(), settings_.tap);
    if (monitoring_) log(Level::info, "metrics: " + monitoring_->url());
    log(Level::info, "ready");
  }

  /// Ends the process without unwinding, to keep the drain deadline: a thread that is stuck on a device, a
  /// file system or a name server could never be joined.
  [[noreturn]] void run() {
    for (const int descriptor : pipeline_.descriptors()) descriptors_.emplace_back(loop_, dup(descriptor));
    for (Descriptor& descriptor : descriptors_) on_readable(descriptor, &EventLoop::step);
    on_readable(signals_, &EventLoop::take_signals);
    report("READY=1\n");
    int status = EXIT_FAILURE;
    try {
      tick();
      loop_.run();
      status = finish();
    } catch (const std::exception& error) {
      log(Level::error, error.what());
      tell_systemd(failure_status(error));
      pipeline_.close(Clock::now() + 200ms);  // Our goodbye makes producers turn to other daemons at once.
      exit_by_ = Clock::now();
    }
    // The last log lines say what became of the events, so we wait briefly for them even past the deadline.
    const Time flushed_by = Clock::now() + 1s;
    flush_log(flushed_by);
    notifier_.flush(flushed_by);
    rejects_.flush(exit_by_);
    std::quick_exit(status);
  }

 private:
  void start_monitoring() {
    if (!settings_.metrics) return;
    try {
      const Tap* tap = pipeline_.tap();
      monitoring_.emplace(*settings_.metrics,
                          Monitored{settings_, chamber_, metrics_, pipeline_.watch(),
                                    pipeline_.input().statistics(), pipeline_.output().statistics(),
                                    tap ? &tap->statistics() : nullptr, backend_.name(), backend_.hardware()},
                          state_);
    } catch (const Error& error) {
      // If the port is only the default, a second daemon on the host runs without metrics rather than fail.
      if (settings_.metrics_chosen) throw;
      log(Level::warning, fmt::format("{}; running without, until --metrics names another", error.what()));
    }
  }

  void warn_unless_stored() const {
    if (!state_.store_failure.empty())
      log(Level::warning, "cannot keep the files in --decision-directory: " + state_.store_failure);
  }

  void on_readable(Descriptor& descriptor, void (EventLoop::*action)()) {
    descriptor.async_wait(Descriptor::wait_read, [this, &descriptor, action](const error_code& error) {
      if (error) throw boost::system::system_error(error);
      (this->*action)();
      on_readable(descriptor, action);
    });
  }

  void step() {
    const Time next = pipeline_.step();
    if (state_.draining && pipeline_.pending() == link::Load{}) return loop_.stop();
    // An early step does no harm, so the timer is only ever set to an earlier time, which saves system calls.
    if (next >= next_step_) return;
    next_step_ = next;
    step_timer_.expires_at(next);
    step_timer_.async_wait([this](const error_code& cancelled) {
      if (cancelled) return;
      next_step_ = link::never;
      step();
    });
  }

  /// The periodic timer. Feeds systemd's watchdog unless a batch hangs; idleness and back-pressure are
  /// healthy.
  void tick() {
    step();
    const Workers& workers = pipeline_.workers();
    const bool healthy = workers.idle() || workers.collected() != collected_by_last_tick_;
    collected_by_last_tick_ = workers.collected();
    if (watchdog_ && healthy) tell_systemd("WATCHDOG=1");
    report("");
    tick_timer_.expires_after(watchdog_.value_or(10s) / 10);
    tick_timer_.async_wait([this](const error_code&) { tick(); });
  }

  void take_signals() {
    while (const int signal = read_signal(signals_.native_handle())) {
      if (signal != SIGHUP) {
        stop();
      } else if (!state_.draining) {
        tell_systemd(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", Clock::now().time_since_epoch() / 1us));
        reloader_.request();
      }
    }
  }

  void start_reload() {
    loader_.reload(chamber_, [this](LoadResult result) {
      asio::post(loop_, [this, result = std::move(result)] { reloader_.finished(result); });
    });
  }

  void show(const LoadResult& result) {
    state_.apply(result, settings_, metrics_);
    if (monitoring_) monitoring_->show(state_);
  }

  void apply(const LoadResult& result) {
    show(result);
    if (result.rule) {
      pipeline_.use(result.rule);
      step();
      metrics_.good_reloads.add();
      warn_unless_stored();
      log(Level::info, "reloaded: " + result.report);
    } else {
      metrics_.failed_reloads.add();
      log(Level::error, "reload failed, and the old library stays: " + result.report);
    }
    loader_.publish(result);
  }

  /// Sends systemd `assignments`, which are whole lines, followed by the status. With no assignments, sends
  /// the status only if it has changed.
  void report(std::string_view assignments) {
    std::string status = fmt::format(
        "{}; library {:016x} on {}; producers: {}, consumers: {}",
        state_.draining ? "draining" : (pipeline_.saturated() ? "under back-pressure" : "running"),
        state_.decision, backend_.name(), pipeline_.input().statistics().peers.get(),
        pipeline_.output().statistics().peers.get());
    if (!state_.reload_failure.empty()) status += "; RELOAD FAILED: " + state_.reload_failure;
    if (assignments.empty() && status == status_) return;
    status_ = std::move(status);
    tell_systemd(fmt::format("{}STATUS={}", assignments, status_));
  }

  void tell_systemd(std::string state) {
    notifier_.post([state = std::move(state)] { notify(state); });
  }

  void stop() {
    if (state_.draining) {
      exit_by_ = Clock::now();
      return loop_.stop();
    }
    state_.draining = true;
    if (monitoring_) monitoring_->show(state_);
    // Some of the deadline is kept back for goodbyes and for the exit itself.
    const Duration reserve = std::min<Duration>(settings_.drain_deadline / 4, 400ms);
    exit_by_ = Clock::now() + settings_.drain_deadline - reserve / 2;
    log(Level::info, fmt::format("stopping, with {} events to deliver", pipeline_.pending().events));
    // So that systemd waits for the drain deadline even if TimeoutStopSec is shorter.
    report(fmt::format("STOPPING=1\nEXTEND_TIMEOUT_USEC={}\n", (settings_.drain_deadline + 2s) / 1us));
    drain_timer_.expires_at(exit_by_ - reserve / 2);
    drain_timer_.async_wait([this](const error_code&) { loop_.stop(); });
    pipeline_.start_draining();
    step();
  }

  void save_undelivered() try {
    Bytes results = pipeline_.undelivered();
    std::uint64_t events = 0;
    for_each_frame(results, [&](const Frame& frame) { events += frame.header.events; });
    if (events == 0) return;
    const std::string path =
        await_file_system(rejects_.save(std::move(results)), std::max(exit_by_, Clock::now() + 1s));
    log(Level::warning, fmt::format("the results for {} of those events are saved in {}", events, path));
  } catch (const std::exception& error) {
    log(Level::error, fmt::format("cannot save their results in --reject-directory: {}", error.what()));
  }

  int finish() {
    const std::uint64_t left = pipeline_.pending().events;
    const bool lost_input = left != 0 && settings_.input.kind == link::Kind::plain;
    const bool lost_output = !pipeline_.close(exit_by_) && settings_.output.kind == link::Kind::plain;
    if (left != 0) {
      log(lost_input ? Level::error : Level::warning,
          fmt::format(
              "{} events were not delivered; {}", left,
              lost_input ? "they are lost, as the input link is plain" : "their producers still hold them"));
    }
    if (lost_input) save_undelivered();
    if (lost_output) log(Level::error, "events that were queued on the plain output link were not delivered");
    log(Level::info,
        fmt::format("stopped after delivering {} events", pipeline_.output().statistics().events.get()));
    return lost_input || lost_output ? EXIT_FAILURE : EXIT_SUCCESS;
  }

  const Settings& settings_;
  const Backend& backend_;
  RuleLoader& loader_;
  const Chamber chamber_;
  const std::optional<Duration> watchdog_ = watchdog_period();
  Metrics metrics_;
  RejectFolder rejects_;
  Pipeline pipeline_;
  std::optional<Monitoring> monitoring_;
  Reloader reloader_;
  DaemonState state_;
  std::string status_;
  std::uint64_t collected_by_last_tick_ = 0;
  Time next_step_ = link::never;
  Time exit_by_ = link::never;

  asio::io_context loop_{1};
  Descriptor signals_;
  std::vector<Descriptor> descriptors_;
  asio::steady_timer step_timer_{loop_};
  asio::steady_timer tick_timer_{loop_};
  asio::steady_timer drain_timer_{loop_};
  BackgroundThread notifier_{"mdctrigd-notify", Priority::normal, 4096};
};

}  // namespace

void run_event_loop(const Settings& settings, const BackendChoice& backend, RuleFiles files) {
  RuleLoader loader(settings, *backend.backend);
  LoadResult first = loader.prepare(files);
  EventLoop loop(settings, *backend.backend, loader, first);
  // The workers already have their batches. This extra one goes straight to the pool of spares, where the
  // trial of each reloaded library borrows it. So no reload allocates memory on a GPU.
  backend.backend->make_batch(first.rule->chamber());
  loader.store(files, first);  // Last, so that a failed start leaves no files.
  loop.announce(first, backend.description);
  first.rule.reset();
  loop.run();
}

}  // namespace mdctrig::daemon
