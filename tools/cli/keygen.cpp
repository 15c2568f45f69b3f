#include <fmt/format.h>

#include "commands.hpp"
#include "mdctrig/link/keys.hpp"
#include "mdctrig/options/flags.hpp"

namespace mdctrig::cli {

void add_keygen(CLI::App& app) {
  const auto stem = std::make_shared<std::string>();
  CLI::App& command = *app.add_subcommand("keygen", "Make a CURVE key pair, for links between hosts");
  add_file_flag(command, "-o,--output", *stem, "Write PATH.key, which is secret, and PATH.pub")->required();
  command.callback([stem] {
    if (stem->ends_with(".key") || stem->ends_with(".pub")) stem->resize(stem->size() - 4);
    link::generate_key_files(*stem);
    fmt::print("wrote {0}.key, which stays on this host, and {0}.pub, for its peers\n", *stem);
  });
}

}  // namespace mdctrig::cli
