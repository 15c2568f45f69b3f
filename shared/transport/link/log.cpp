#include "mdctrig/link/log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace mdctrig::link {

void BoundedLog::write(Severity severity, std::string line, Time now) {
  if (!sink_ || (line == last_line_ && now < last_time_ + std::chrono::minutes(1))) return;
  if (paid_until_ >= now + burst * interval) {
    ++left_out_;
    return;
  }
  paid_until_ = std::max(paid_until_, now) + interval;
  const std::uint64_t left_out = std::exchange(left_out_, 0);
  sink_(severity, left_out == 0 ? line : fmt::format("{} (and {} lines left out)", line, left_out));
  last_line_ = std::move(line);
  last_time_ = now;
}

}  // namespace mdctrig::link
