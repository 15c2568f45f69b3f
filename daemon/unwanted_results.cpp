#include "unwanted_results.hpp"

#include <fmt/format.h>

#include "log.hpp"

namespace mdctrig::daemon {

using namespace std::chrono_literals;

UnwantedResults::UnwantedResults(RejectFolder& folder) : folder_(folder), log_(link_log("rejects")) {}

void UnwantedResults::add(const link::Ticket& origin, ByteView result) {
  append(results_, result);
  origins_.push_back(origin);
}

link::Time UnwantedResults::act(link::Inbox& inbox, link::Time now) {
  if (file_.valid() && file_.wait_for(0s) == std::future_status::ready) finish_file(inbox, now);
  if (origins_.empty()) return link::never;
  if (!file_.valid() && (hurried_ || now >= next_file_)) {
    file_ = folder_.save(results_);
    bytes_in_file_ = results_.size();
    frames_in_file_ = origins_.size();
    next_file_ = now + 1s;
  }
  return now + 10ms;
}

void UnwantedResults::finish_file(link::Inbox& inbox, link::Time now) try {
  const std::string path = file_.get();
  log_.write(link::Severity::warning,
             fmt::format("{} frames that no consumer takes are saved in {}", frames_in_file_, path), now);
  for (const link::Ticket& origin : std::span(origins_).first(frames_in_file_)) inbox.acknowledge(origin);
  origins_.erase(origins_.begin(), origins_.begin() + frames_in_file_);
  results_.erase(results_.begin(), results_.begin() + bytes_in_file_);
} catch (const std::exception& error) {
  log_.write(link::Severity::warning,
             fmt::format("cannot save frames that no consumer takes: {}", error.what()), now);
}

}  // namespace mdctrig::daemon
