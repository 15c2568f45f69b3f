#pragma once

#include <string>

#include "mdctrig/link/options.hpp"

namespace mdctrig::link {

/// A rate-limited log for one subject, so that no peer can flood it: a burst of lines, then one every few
/// seconds. A line that repeats the previous one within a minute is dropped, since retries tend to fail
/// alike.
class BoundedLog {
 public:
  static constexpr int burst = 20;
  static constexpr Duration interval = std::chrono::seconds(5);

  explicit BoundedLog(LogSink sink) : sink_(std::move(sink)) {}
  void write(Severity severity, std::string line, Time now);

 private:
  LogSink sink_;
  Time paid_until_{};  ///< A leaky bucket: each line advances this time by one interval.
  std::uint64_t left_out_ = 0;
  std::string last_line_;
  Time last_time_{};
};

}  // namespace mdctrig::link
