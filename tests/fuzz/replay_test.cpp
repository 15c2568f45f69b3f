#include <gtest/gtest.h>

#include <filesystem>

#include "mdctrig/io/file.hpp"
#include "targets.hpp"

namespace mdctrig::fuzz {

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

namespace {

using Corpus = testing::TestWithParam<Target>;

// Seeds must be accepted, or the fuzzer would never get past the reader's first check.
TEST_P(Corpus, SeedsAreAcceptedAndFindingsBreakNoPromise) {
  int seeds = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(CORPUS / std::filesystem::path(GetParam().name))) {
    SCOPED_TRACE(file.path());
    const bool accepted = GetParam().run(read_file(file.path(), 1 << 20));
    if (!file.path().filename().string().starts_with("seed")) continue;
    EXPECT_TRUE(accepted);
    ++seeds;
  }
  EXPECT_GT(seeds, 0);
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Corpus, testing::ValuesIn(targets));

}  // namespace
}  // namespace mdctrig::fuzz
