#pragma once

#include <string>

#include "mdctrig/link/options.hpp"

namespace mdctrig::link {

/// Lines on one subject, at a rate that no peer can raise: a burst, then one every few seconds.
/// The same line is not written twice in a row within a minute, since retries tend to fail alike.
class BoundedLog {
 public:
  static constexpr int burst = 20;
  static constexpr Duration interval = std::chrono::seconds(5);

  explicit BoundedLog(LogSink sink) : sink_(std::move(sink)) {}
  void write(Severity severity, std::string line, Time now);

 private:
  LogSink sink_;
  Time paid_until_{};  ///< A leaky bucket: each line moves this on by one interval.
  std::uint64_t left_out_ = 0;
  std::string last_line_;
  Time last_time_{};
};

}  // namespace mdctrig::link
