// Preloaded into a program, this hides from Highway the instruction sets above $MDCTRIG_BENCH_AT_MOST, which
// is "AVX-512" or "AVX2". So one host can time any release on each of its sets.
#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

namespace {

[[gnu::constructor]] void hide_instruction_sets() {
  const char* const named = std::getenv("MDCTRIG_BENCH_AT_MOST");
  const std::string_view limit = named == nullptr ? "" : named;
  // Better targets have lower bits.
  if (limit == "AVX-512") hwy::DisableTargets(HWY_AVX3 - 1);
  if (limit == "AVX2") hwy::DisableTargets(HWY_AVX2 - 1);
}

}  // namespace
