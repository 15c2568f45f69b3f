#pragma once

#include <functional>
#include <string>

#include "mdctrig/filter/choose_backend.hpp"

namespace mdctrig::daemon {

using BackendChooser =
    std::function<BackendChoice(const std::string& name, const Library& library, int device)>;

/// The whole of mdctrigd, on the backend that `choose` gives. Returns the exit status, unless it
/// gets as far as serving: it then ends the process itself.
/// Call it before any thread is started, since it takes over the process's signals.
int run(int argc, const char* const* argv, const BackendChooser& choose);

}  // namespace mdctrig::daemon
