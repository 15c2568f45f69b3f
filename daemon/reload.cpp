#include "reload.hpp"

#include <unistd.h>

#include <cassert>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>
#include <utility>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig::daemon {
namespace {

using namespace std::chrono_literals;

std::string report_path(const std::string& directory) { return directory + "/reload"; }

struct Report {
  int pid = 0;
  link::Duration::rep started = 0;
  std::string result;
  std::string text;
};

Report read_report(const std::string& directory) {
  Report report;
  std::ifstream file(report_path(directory));
  std::getline(file >> report.pid >> report.started >> report.result >> std::ws, report.text);
  return report;
}

}  // namespace

void Reloader::request() {
  if (busy_) {
    again_ = true;
    return;
  }
  busy_ = true;
  actions_.start_attempt();
}

void Reloader::finished(const LoadResult& result) {
  assert(busy_);
  actions_.apply(result);
  if (std::exchange(again_, false)) return actions_.start_attempt();
  busy_ = false;
  actions_.all_done();
}

void publish_report(const std::string& directory, const LoadResult& result) {
  AtomicFile file(report_path(directory));
  file.write(fmt::format("{} {} {} {}\n", getpid(), result.started.time_since_epoch().count(),
                         result.rule ? "loaded" : "failed", result.report));
  file.commit();
}

std::string reload_and_wait(int pid, const std::string& directory) {
  if (directory.empty()) throw Error("--reload needs the daemon's --runtime-directory");
  if (read_report(directory).pid != pid) {
    throw Error("process {} is not a daemon that is running with --runtime-directory {}", pid, directory);
  }
  const link::Time asked = link::Clock::now();
  for (int signal = SIGHUP; link::Clock::now() < asked + 60s; signal = 0) {
    if (kill(pid, signal) != 0) throw Error("cannot reload process {}: {}", pid, std::strerror(errno));
    std::this_thread::sleep_for(2ms);
    const Report report = read_report(directory);
    if (report.pid != pid || report.started < asked.time_since_epoch().count()) continue;
    if (report.result != "loaded") throw Error("reload failed, and the old library stays: {}", report.text);
    return report.text;
  }
  throw Error("process {} has not finished reloading after 60 s", pid);
}

}  // namespace mdctrig::daemon
