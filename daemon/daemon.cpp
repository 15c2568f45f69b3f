#include "daemon.hpp"

// Boost 1.74's Asio uses std::exchange without including it.
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/packaged_task.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <csignal>
#include <future>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/library/library_file.hpp"
#include "mdctrig/link/keys.hpp"
#include "metrics_server.hpp"
#include "pipeline.hpp"
#include "reload.hpp"
#include "service.hpp"

namespace mdctrig::daemon {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using boost::system::error_code;
using Descriptor = asio::posix::stream_descriptor;

std::string describe(link::Sockets& sockets, const link::Options& options) {
  std::string text = options.kind == link::Kind::plain ? "plain" : "acknowledged";
  if (!options.key.empty()) text += ", CURVE";
  for (const link::Endpoint& endpoint : sockets.endpoints()) {
    text += (endpoint.side == link::Side::bind ? ", listening on " : ", connecting to ") + endpoint.address;
  }
  return text;
}

void warn_if_open(std::span<const link::Endpoint> endpoints, const link::Options& options) {
  for (const link::Endpoint& endpoint : endpoints) {
    if (endpoint.side != link::Side::bind || endpoint.is_local() || !options.key.empty()) continue;
    log(Level::warning, fmt::format("any host that reaches {} may use it; see --key", endpoint.address));
  }
}

std::string failure_status(const std::exception& error) { return "STATUS=" + printable(error.what()); }

/// The event loop: it turns descriptors, signals and timers into calls of the pipeline and the reloader.
class Daemon {
 public:
  Daemon(const Settings& settings, const BackendChoice& backend, const Attempt& first)
      : settings_(settings),
        backend_(*backend.backend),
        rule_(first.rule),
        chamber_(rule_->chamber()),
        rejects_(settings.reject_directory, [this](auto task) { asio::post(disk_thread_, std::move(task)); }),
        pipeline_(settings, backend_, rule_, metrics_, rejects_),
        reloader_({.start_attempt = [this] { start_attempt(); },
                   .apply = [this](const Attempt& attempt) { apply(attempt); },
                   .all_done = [this] { report(stopping() ? "" : "READY=1\n"); }}),
        signals_(loop_, signal_descriptor({SIGHUP, SIGTERM, SIGINT})) {
    if (!settings.runtime_directory.empty()) publish_verdict(settings.runtime_directory, first);
    serve_metrics();
    for (asio::thread_pool* thread : {&loader_thread_, &disk_thread_})
      asio::post(*thread, lower_thread_priority);
    announce(backend.description);
  }

  /// Ends the process without unwinding, to keep the drain deadline: the HTTP server takes 2 s to stop, and a
  /// thread that is stuck on a device or a file system never would.
  [[noreturn]] void run() {
    for (const int descriptor : pipeline_.descriptors()) descriptors_.emplace_back(loop_, dup(descriptor));
    for (Descriptor& descriptor : descriptors_) on_readable(descriptor, &Daemon::step);
    on_readable(signals_, &Daemon::take_signals);
    report("READY=1\n");
    try {
      tick();
      loop_.run();
      std::quick_exit(finish());
    } catch (const std::exception& error) {
      log(Level::error, error.what());
      tell_systemd(failure_status(error));
      pipeline_.close(Clock::now() + 200ms);  // A goodbye sends the producers elsewhere at once.
      std::quick_exit(EXIT_FAILURE);
    }
  }

 private:
  void serve_metrics() {
    if (settings_.metrics == "off") return;
    try {
      metrics_server_.emplace(
          settings_.metrics.value_or(std::string(default_metrics_address)),
          MetricsServer::Subjects{settings_, backend_, metrics_, pipeline_.input().statistics(),
                                  pipeline_.output().statistics()},
          *rule_);
    } catch (const Error& error) {
      // A second daemon on a host should not fail over a port that nobody asked for.
      if (settings_.metrics) throw;
      log(Level::warning, fmt::format("{}; running without, until --metrics names another", error.what()));
    }
  }

  void announce(std::string_view backend) {
    log(Level::info, fmt::format("mdctrigd " MDCTRIG_VERSION "; {}", rule_->describe()));
    log(Level::info, fmt::format("backend {}; {} threads", backend, settings_.threads));
    if (!pipeline_.workers().pinned()) {
      log(Level::warning, fmt::format("cannot lock {} MiB of batch memory, so it may be swapped out; raise "
                                      "LimitMEMLOCK (ulimit -l)",
                                      (settings_.threads * sizeof(BatchMemory) >> 20) + 1));
    }
    log(Level::info, "input: " + describe(pipeline_.input(), settings_.input));
    log(Level::info, "output: " + describe(pipeline_.output(), settings_.output));
    warn_if_open(pipeline_.input().endpoints(), settings_.input);
    warn_if_open(pipeline_.output().endpoints(), settings_.output);
    if (metrics_server_) log(Level::info, "metrics: " + metrics_server_->url());
    log(Level::info, "ready");
  }

  void on_readable(Descriptor& descriptor, void (Daemon::*action)()) {
    descriptor.async_wait(Descriptor::wait_read, [this, &descriptor, action](const error_code& error) {
      if (error) throw boost::system::system_error(error);
      (this->*action)();
      on_readable(descriptor, action);
    });
  }

  void step() {
    const Time next = pipeline_.step();
    if (stopping() && pipeline_.pending() == link::Load{}) return loop_.stop();
    // An early step does no harm, so the timer is moved only forward in the queue, which is seldom.
    if (next >= next_step_) return;
    next_step_ = next;
    step_timer_.expires_at(next);
    step_timer_.async_wait([this](const error_code& cancelled) {
      if (cancelled) return;
      next_step_ = link::never;
      step();
    });
  }

  /// Idleness and back-pressure are healthy. A loop that hangs never gets here, and a matcher that hangs
  /// stalls.
  void tick() {
    step();
    if (watchdog_ && !pipeline_.workers().stalled()) tell_systemd("WATCHDOG=1");
    report("");
    tick_timer_.expires_after(std::min<Duration>(1s, watchdog_.value_or(4s) / 4));
    tick_timer_.async_wait([this](const error_code&) { tick(); });
  }

  void take_signals() {
    while (const int signal = read_signal(signals_.native_handle())) {
      if (signal != SIGHUP) {
        stop();
      } else if (!stopping()) {
        tell_systemd(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", Clock::now().time_since_epoch() / 1us));
        reloader_.request();
      }
    }
  }

  void start_attempt() {
    asio::post(loader_thread_, [this] {
      asio::post(loop_, [this, attempt = attempt_reload(settings_, backend_, chamber_)] {
        reloader_.finished(attempt);
      });
    });
  }

  void apply(const Attempt& attempt) {
    metrics_.last_reload_failed.set(attempt.rule ? 0 : 1);
    if (attempt.rule) {
      rule_ = attempt.rule;
      reload_failure_.clear();
      pipeline_.use(rule_);
      step();
      if (metrics_server_) metrics_server_->show(*rule_);
      metrics_.good_reloads.add();
      log(Level::info, "reloaded: " + attempt.verdict);
    } else {
      reload_failure_ = attempt.verdict;
      metrics_.failed_reloads.add();
      log(Level::error, "reload failed, and the old library stays: " + attempt.verdict);
    }
    if (settings_.runtime_directory.empty()) return;
    asio::post(loader_thread_, [this, attempt] {
      try {
        publish_verdict(settings_.runtime_directory, attempt);
      } catch (const Error& error) {
        log(Level::error, error.what());
      }
    });
  }

  /// Tells systemd `news`, which is whole lines, and the status. With no news, only if the status has
  /// changed.
  void report(std::string_view news) {
    std::string status =
        fmt::format("{}; library {:016x} on {}; producers: {}, consumers: {}",
                    stopping() ? "draining" : (pipeline_.saturated() ? "under back-pressure" : "running"),
                    rule_->hash(), backend_.name(), pipeline_.input().statistics().peers.get(),
                    pipeline_.output().statistics().peers.get());
    if (!reload_failure_.empty()) status += "; RELOAD FAILED: " + reload_failure_;
    if (news.empty() && status == status_) return;
    status_ = std::move(status);
    tell_systemd(fmt::format("{}STATUS={}", news, status_));
  }

  /// sd_notify waits while systemd is too busy to read, and the stream must not wait with it.
  void tell_systemd(std::string state) {
    asio::post(notify_thread_, [state = std::move(state)] { notify(state); });
  }

  bool stopping() const { return exit_by_ != link::never; }

  void stop() {
    if (stopping()) {
      exit_by_ = Clock::now();
      return loop_.stop();
    }
    // Some of the deadline is kept back for goodbyes and for the exit itself.
    const Duration reserve = std::min<Duration>(settings_.drain_deadline / 4, 400ms);
    exit_by_ = Clock::now() + settings_.drain_deadline - reserve / 2;
    log(Level::info, fmt::format("stopping, with {} events to deliver", pipeline_.pending().events));
    report("STOPPING=1\n");
    drain_timer_.expires_at(exit_by_ - reserve / 2);
    drain_timer_.async_wait([this](const error_code&) { loop_.stop(); });
    pipeline_.start_draining();
    step();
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
    if (lost_output) log(Level::error, "events that were queued on the plain output link were not delivered");
    log(Level::info,
        fmt::format("stopped after delivering {} events", pipeline_.output().statistics().events.get()));
    for (asio::thread_pool* thread : {&disk_thread_, &notify_thread_}) {
      asio::post(*thread, std::packaged_task<void()>([] {})).wait_until(exit_by_);
    }
    return lost_input || lost_output ? EXIT_FAILURE : EXIT_SUCCESS;
  }

  const Settings& settings_;
  const Backend& backend_;
  std::shared_ptr<const Rule> rule_;
  const Chamber chamber_;
  const std::optional<Duration> watchdog_ = watchdog_period();
  Metrics metrics_;
  RejectFolder rejects_;
  Pipeline pipeline_;
  std::optional<MetricsServer> metrics_server_;
  Reloader reloader_;
  std::string reload_failure_;
  std::string status_;
  Time next_step_ = link::never;
  Time exit_by_ = link::never;

  asio::io_context loop_{1};
  Descriptor signals_;
  std::vector<Descriptor> descriptors_;
  asio::steady_timer step_timer_{loop_};
  asio::steady_timer tick_timer_{loop_};
  asio::steady_timer drain_timer_{loop_};
  // Last, so that their tasks end before anything that those use.
  asio::thread_pool loader_thread_{1};
  asio::thread_pool disk_thread_{1};
  asio::thread_pool notify_thread_{1};
};

/// All that starting a link would refuse, short of binding, which a running daemon would not allow.
void check_link(const link::Options& options) {
  if (!options.key.empty()) link::read_secret_key(options.key);
  if (!options.allowed_keys.empty()) link::read_public_keys(options.allowed_keys);
  for (const link::Endpoint& endpoint : link::parse_endpoints(options)) {
    if (!endpoint.server_key.empty()) link::read_public_key(endpoint.server_key);
  }
}

/// ZeroMQ would let the second listener on an ipc:// path silently take the place of the first.
void check_distinct_endpoints(const Settings& settings) {
  std::vector<std::string> addresses;
  for (const link::Options* options : {&settings.input, &settings.output}) {
    for (const link::Endpoint& endpoint : link::parse_endpoints(*options)) {
      if (endpoint.address.ends_with(":*") || endpoint.address.ends_with(":0")) continue;
      if (std::ranges::find(addresses, endpoint.address) != addresses.end()) {
        throw Error("{} is given twice among --input and --output", endpoint.address);
      }
      addresses.push_back(endpoint.address);
    }
  }
}

int serve(const Settings& settings, const BackendChooser& choose) {
  check_link(settings.input);
  check_link(settings.output);
  check_distinct_endpoints(settings);
  restrict_to_cpus(settings.cpus);
  link::keep_freed_memory();
  std::signal(SIGPIPE, SIG_IGN);  // Losing the reader of the log is no reason to lose events.

  const Time started = Clock::now();
  Library library = load_library(settings.library);
  Conditions conditions = load_conditions(settings.conditions, library.chamber());
  // Until here there is nothing to drain, and a stop is free to kill. From here on threads are started.
  block_signals({SIGTERM, SIGINT});
  const BackendChoice backend = choose(settings.backend, library, settings.device);
  const auto rule = std::make_shared<Rule>(*backend.backend, std::move(library), std::move(conditions));
  const Attempt first{started, rule, printable(rule->describe())};
  if (!settings.check) Daemon(settings, backend, first).run();
  fmt::print("{}\nbackend {}\nthe settings are good\n", first.verdict, backend.description);
  return EXIT_SUCCESS;
}

}  // namespace

int run(int argc, const char* const* argv, const BackendChooser& choose) try {
  block_signals({SIGHUP});
  const std::optional<Settings> settings = read_settings(argc, argv);
  if (!settings) return EXIT_SUCCESS;
  if (settings->reload_pid == 0) return serve(*settings, choose);
  fmt::print("reloaded: {}\n", reload_and_wait(settings->reload_pid, settings->runtime_directory));
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  log(Level::error, error.what());
  notify(failure_status(error));
  return EXIT_FAILURE;
}

}  // namespace mdctrig::daemon
