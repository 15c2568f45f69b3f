// libFuzzer's entry point, for the target that $MDCTRIG_FUZZ names.
#include <algorithm>
#include <cstdlib>

#include "checks.hpp"
#include "targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, std::size_t size) {
  using namespace mdctrig::fuzz;
  static const char* const name = std::getenv("MDCTRIG_FUZZ");
  static const auto target = std::ranges::find(targets, name != nullptr ? name : "", &Target::name);
  require(target != targets.end(), "MDCTRIG_FUZZ names a target");
  target->run({data, size});
  return 0;
}
