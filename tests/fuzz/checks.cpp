#include "checks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

namespace mdctrig::fuzz {

void require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error(fmt::format("broken promise: {}", promise));
}

std::string as_file(ByteView bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "the input fits a file in memory");
  return fmt::format("/proc/self/fd/{}", file);
}

}  // namespace mdctrig::fuzz
