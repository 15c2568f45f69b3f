#include "mdctrig/io/file.hpp"

#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

TEST(AtomicFile, ReplacesOnlyOnCommitAndLeavesNoDraft) {
  const Scratch scratch;
  const std::string path = scratch.write("a", "old");
  AtomicFile(path).write("abandoned");
  EXPECT_EQ(scratch.read("a"), "old");
  EXPECT_EQ(scratch.files(), 1);

  AtomicFile file(path);
  file.write("new");
  file.commit();
  EXPECT_EQ(scratch.read("a"), "new");
  EXPECT_EQ(scratch.files(), 1);
}

TEST(AtomicFile, WritesThroughALinkAndKeepsPermissions) {
  namespace fs = std::filesystem;
  const Scratch scratch;
  fs::permissions(scratch.write("a", "old"), fs::perms(0640));
  fs::create_symlink("a", scratch.path("link"));
  AtomicFile file(scratch.path("link"));
  file.write("new");
  file.commit();
  EXPECT_EQ(scratch.read("a"), "new");
  EXPECT_EQ(fs::status(scratch.path("a")).permissions(), fs::perms(0640));
}

TEST(File, NamesItselfAndTheCause) {
  const Scratch scratch;
  EXPECT_TRUE(refuses("no/b: No such file", [&] { AtomicFile(scratch.path("no/b")).commit(); }));
  EXPECT_TRUE(refuses("limit of 3 bytes", [&] { read_file(scratch.write("a", "four"), 3); }));
  EXPECT_TRUE(refuses("No space left", [] {
    File file("/dev/full", "w");
    file.write("x");
    file.flush();
  }));
}

}  // namespace
}  // namespace mdctrig::testing
