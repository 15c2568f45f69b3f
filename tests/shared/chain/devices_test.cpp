// Tests of the handling of GPUs that need no GPU.
#include "mdctrig/chain/cuda/devices.hpp"

#include <ranges>

#include "mdctrig/chain/cuda/host_tables.hpp"
#include "tests/support/random_network.hpp"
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

TEST(Devices, HaveRoomForTheLargestTables) {
  RandomCases random(1);
  const Chamber chamber = largest_chamber();
  const Library library =
      random.library(chamber, max_templates, 9).with_network(random_network(random, chamber, 4, true, true));
  const Conditions all_dead{.dead = std::views::iota(0, max_layers * max_wires) |
                                    std::ranges::to<std::vector<Wire>>()};
  Bytes room(cuda::max_table_bytes);
  std::size_t used = 0;
  cuda::place_tables(cuda::make_tables(library, all_dead), room.data(),
                     [&](std::byte* place, ByteView bytes) { used = place - room.data() + bytes.size(); });
  EXPECT_GT(used, cuda::max_table_bytes / 2);
  EXPECT_LE(used, cuda::max_table_bytes);
}

}  // namespace
}  // namespace mdctrig::testing
