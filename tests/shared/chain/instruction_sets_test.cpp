// Highway's targets differ between its releases, so we check them against the compiler's own CPU detection.
#include <gtest/gtest.h>

#include <set>

#include "mdctrig/chain/backend.hpp"

namespace mdctrig::testing {
namespace {

#ifdef __x86_64__
TEST(InstructionSets, TheBestThatTheProcessorHasIsChosen) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "the processor is older than AVX2";
  std::string best = "AVX2";
  if (__builtin_cpu_supports("avx512bw")) best = "AVX-512";
  if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("gfni")) best = "AVX-512 VBMI2";
  EXPECT_EQ(cpu_backend()->hardware(), best);
}
#endif

TEST(InstructionSets, NoneIsOfferedTwice) {
  std::set<std::string> names;
  for (const auto& backend : cpu_backends())
    EXPECT_TRUE(names.insert(backend->hardware()).second) << backend->hardware();
}

}  // namespace
}  // namespace mdctrig::testing
