#pragma once

#include <functional>
#include <string>

#include "mdctrig/filter/choose_backend.hpp"

namespace mdctrig::daemon {

using BackendChooser =
    std::function<BackendChoice(const std::string& name, const Library& library, int device)>;

/// Runs mdctrigd on the backend that `choose` returns. Once the daemon has started serving, this function
/// never returns, and ends the process itself. Otherwise it returns the exit status. Call it before starting
/// any thread, since it takes over the process's signals.
int run(int argc, const char* const* argv, const BackendChooser& choose);

}  // namespace mdctrig::daemon
