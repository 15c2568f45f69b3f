// The parts of `mdctrig status`.
#pragma once

#include <string>

#include "mdctrig/link/options.hpp"

namespace mdctrig::cli {

/// The JSON at a daemon's /status. Throws an Error if there is no daemon, or it does not answer in time.
std::string fetch_status(const link::HostAndPort& address);

/// Formats a screen of status from two answers of one daemon, with rates over the time between them.
std::string describe_status(const link::HostAndPort& address, const std::string& earlier,
                            const std::string& later);

}  // namespace mdctrig::cli
