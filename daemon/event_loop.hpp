#pragma once

#include "rule_loader.hpp"

namespace mdctrig::daemon {

/// Serves until it is stopped or fails, and then ends the process. It throws only if it cannot start.
[[noreturn]] void run_event_loop(const Settings& settings, const BackendChoice& backend, RuleFiles files);

}  // namespace mdctrig::daemon
