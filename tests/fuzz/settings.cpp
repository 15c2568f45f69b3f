// Errors here need not be printable, because the daemon's log cleans up every line.
#include "daemon/settings.hpp"

#include "checks.hpp"
#include "mdctrig/link/keys.hpp"
#include "targets.hpp"

namespace mdctrig::fuzz {

bool settings(ByteView input) try {
  using namespace std::chrono_literals;
  const std::string path = as_file(input);
  const std::array arguments{"mdctrigd", "--config", path.c_str()};
  const daemon::Settings read = daemon::read_settings(arguments.size(), arguments.data()).value();
  require(!read.check && read.reload_pid == 0, "a file sets nothing but settings");
  require(read.threads >= 1 && read.threads <= 64 && read.device >= 0, "counts are in range");
  for (const link::Duration time : {read.batch_deadline, read.drain_deadline, read.input.timeout})
    require(time >= 0s && time <= 24h, "times are in range");
  return !link::parse_endpoints(read.input).empty() && !link::parse_endpoints(read.output).empty();
} catch (const Error&) {
  return false;
}

bool keys(ByteView input) try {
  for (const std::string& key : link::read_public_keys(as_file(input)))
    require(key.size() == 40, "keys are whole");
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace mdctrig::fuzz
