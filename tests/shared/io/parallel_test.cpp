#include "mdctrig/io/parallel.hpp"

#include <numeric>
#include <thread>

#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

/// Runs jobs 0 to 499 on four threads, and fails the one given.
void count_in_parallel(std::vector<int>& delivered, int failing) {
  std::array<int, 4> jobs{};
  int next = 0;
  run_in_order(jobs.size(), {[&](unsigned thread) { return (jobs[thread] = next++) < 500; },
                             [&](unsigned thread) {
                               if (jobs[thread] % 50 == 0) std::this_thread::yield();
                               if (jobs[thread] == failing) throw Error("job {}", failing);
                             },
                             [&](unsigned thread) { delivered.push_back(jobs[thread]); }});
}

TEST(RunInOrder, DeliversInTheOrderOfFetching) {
  std::vector<int> delivered, expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  count_in_parallel(delivered, -1);
  EXPECT_EQ(delivered, expected);
}

TEST(RunInOrder, DeliversNothingPastAFailure) {
  std::vector<int> delivered;
  EXPECT_TRUE(refuses("job 77", [&] { count_in_parallel(delivered, 77); }));
  EXPECT_LE(delivered.size(), 77);
}

}  // namespace
}  // namespace mdctrig::testing
