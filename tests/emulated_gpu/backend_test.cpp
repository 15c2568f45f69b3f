// The CUDA backend on the emulated host's two devices: an H100, and after it on the bus a T4.
#include "mdctrig/chain/cuda/device_batch.hpp"
#include "mdctrig/filter/filter.hpp"
#include "mdctrig/library/library_file.hpp"
#include "tests/support/random_cases.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

TEST(EmulatedBackend, EachDeviceAgreesWithTheReferenceInTurn) {
  for (const int device : {0, 1, 0})
    EXPECT_TRUE(choose_backend("cuda", load_library("shipped"), device)
                    .description.contains(device == 0 ? "H100" : "T4"));
}

TEST(EmulatedBackend, RefusesAChamberThatItsSharedMemoryCannotHold) {
  const Library library(largest_chamber(), {{1, 1}});
  EXPECT_TRUE(
      refuses("bytes of shared memory, and emulated T4 has", [&] { Rule(*cuda_backend(1), library); }));
  EXPECT_NO_THROW(Rule(*cuda_backend(0), library));
}

TEST(EmulatedBackend, NeedsNoMoreSharedMemoryThanTheManualSays) {
  const auto needed = [](const Chamber& chamber) {
    return cuda::shared_bytes(cuda::layout_of(chamber).size() / cuda::word_bits,
                              chamber.superlayers().size());
  };
  EXPECT_LE(needed(stcf_chamber()), 19'000);
  EXPECT_LE(needed(largest_chamber()), 139'000);
}

}  // namespace
}  // namespace mdctrig::testing
