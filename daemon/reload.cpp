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

std::string verdict_path(const std::string& directory) { return directory + "/reload"; }

struct Verdict {
  int pid = 0;
  link::Duration::rep started = 0;
  std::string result;
  std::string text;
};

Verdict read_verdict(const std::string& directory) {
  Verdict verdict;
  std::ifstream file(verdict_path(directory));
  std::getline(file >> verdict.pid >> verdict.started >> verdict.result >> std::ws, verdict.text);
  return verdict;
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

void publish_verdict(const std::string& directory, const LoadResult& result) {
  AtomicFile file(verdict_path(directory));
  file.write(fmt::format("{} {} {} {}\n", getpid(), result.started.time_since_epoch().count(),
                         result.rule ? "loaded" : "failed", result.verdict));
  file.commit();
}

std::string reload_and_wait(int pid, const std::string& directory) {
  if (directory.empty()) throw Error("--reload needs the daemon's --runtime-directory");
  if (read_verdict(directory).pid != pid) {
    throw Error("process {} is not a daemon that is running with --runtime-directory {}", pid, directory);
  }
  const link::Time asked = link::Clock::now();
  for (int signal = SIGHUP; link::Clock::now() < asked + 60s; signal = 0) {
    if (kill(pid, signal) != 0) throw Error("cannot reload process {}: {}", pid, std::strerror(errno));
    std::this_thread::sleep_for(2ms);
    const Verdict verdict = read_verdict(directory);
    if (verdict.pid != pid || verdict.started < asked.time_since_epoch().count()) continue;
    if (verdict.result != "loaded") throw Error("reload failed, and the old library stays: {}", verdict.text);
    return verdict.text;
  }
  throw Error("process {} has not finished reloading after 60 s", pid);
}

}  // namespace mdctrig::daemon
