#pragma once

#include "rule_loader.hpp"

namespace mdctrig::daemon {

/// Serves until a stop or a failure, and then ends the process. Throws only if the daemon cannot start.
[[noreturn]] void run_event_loop(const Settings& settings, const BackendChoice& backend, RuleFiles files);

}  // namespace mdctrig::daemon
