#include "mdctrig/link/sequence_tracker.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace mdctrig::link {
namespace {

TEST(SequenceSet, AgreesWithAnOrdinarySet) {
  for (const std::uint64_t base : {std::uint64_t{0}, UINT64_MAX - 39}) {
    std::minstd_rand random(1);
    SequenceSet runs;
    std::set<std::uint64_t> plain;
    for (int i = 0; i < 2000; ++i) {
      const std::uint64_t number = base + random() % 40;
      if (random() % 2 == 0) {
        runs.insert(number);
        plain.insert(number);
      } else {
        runs.erase(number);
        plain.erase(number);
      }
      for (std::uint64_t k = 0; k < 40; ++k) ASSERT_EQ(runs.contains(base + k), plain.contains(base + k));
    }
  }
}

TEST(SequenceSet, StaysBounded) {
  SequenceSet set;
  for (std::uint64_t i = 0; i < 10'000; ++i) set.insert(i);
  EXPECT_EQ(set.runs(), 1U);
  for (std::uint64_t i = 0; i < 10'000; ++i) set.insert(20'000 + 2 * i);
  EXPECT_EQ(set.runs(), SequenceSet::max_runs);
}

TEST(SequenceTracker, TrustsLowestPendingOnlyBelowTheFrameItself) {
  SequenceTracker sources;
  EXPECT_EQ(sources.admit({.source = 1, .sequence = 5, .lowest_pending = 99}, {}),
            SequenceTracker::Arrival::fresh);
  EXPECT_EQ(sources.admit({.source = 1, .sequence = 6}, {}), SequenceTracker::Arrival::fresh);
  EXPECT_EQ(sources.admit({.source = 1, .sequence = 4}, {}), SequenceTracker::Arrival::done);
  EXPECT_EQ(sources.admit({.source = 2, .sequence = 4}, {}), SequenceTracker::Arrival::fresh);
}

TEST(SequenceTracker, IsBoundedAndForgetsIdleSources) {
  SequenceTracker sources;
  for (std::uint64_t source = 1; source < SequenceTracker::max_sources + 10; ++source)
    sources.admit({.source = source}, {});
  EXPECT_EQ(sources.size(), SequenceTracker::max_sources);
  sources.admit({.source = 1 << 20}, Time() + SequenceTracker::expiry);
  EXPECT_EQ(sources.size(), 1U);
}

}  // namespace
}  // namespace mdctrig::link
