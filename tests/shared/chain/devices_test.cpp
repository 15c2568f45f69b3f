// What can be known of GPUs without one.
#include "mdctrig/chain/cuda/devices.hpp"

#include "mdctrig/chain/cuda/chain.hpp"
#include "mdctrig/library/library_file.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

TEST(Devices, AreNumberedByTheirPlaceOnTheBus) {
  const std::vector<cuda::PciAddress> fastest_first{{0, 0x81, 0}, {1, 0x02, 0}, {0, 0x3b, 0}};
  EXPECT_EQ(cuda::runtime_number(0, fastest_first), 2);
  EXPECT_EQ(cuda::runtime_number(1, fastest_first), 0);
  EXPECT_EQ(cuda::runtime_number(2, fastest_first), 1);
  EXPECT_TRUE(refuses("this host has 3", [&] { cuda::runtime_number(3, fastest_first); }));
}

TEST(Devices, AnOldDriverIsRefusedWithBothVersions) {
  EXPECT_TRUE(refuses("for CUDA 12.4, but this build needs 13.0", [] { cuda::check_driver(12040, 13000); }));
  EXPECT_NO_THROW(cuda::check_driver(12020, 12080));
}

TEST(Devices, StcfNeedsNoMoreSharedMemoryThanEveryGpuGivesUnasked) {
  const auto owned =
      cuda::make_tables(load_library("shipped-templates").with_network(Network(stcf_chamber())), {});
  const cuda::Tables tables = put_tables(owned, [](const auto& array) { return std::span(array); });
  EXPECT_LT(cuda::shared_words(tables) * sizeof(std::uint32_t), 40 << 10);
}

}  // namespace
}  // namespace mdctrig::testing
