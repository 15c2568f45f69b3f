#include <gtest/gtest.h>

#include "daemon/batcher.hpp"
#include "daemon/decision_store.hpp"
#include "daemon/reload.hpp"
#include "daemon/settings_file.hpp"
#include "mdctrig/io/error.hpp"
#include "tests/support/fake_link.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::daemon {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<const Rule> make_rule(Mask trigger) {
  static const auto backend = reference_backend();
  return std::make_shared<Rule>(*backend, Library(stcf_chamber(), {{trigger, trigger}}));
}

class Batching : public ::testing::Test {
 protected:
  void add(std::size_t events, Duration at = {}, std::size_t hits = 1) {
    const Bytes frame = test::make_frame(1, 0, events, hits);
    batcher.add({}, view_frame(frame).header, link::SharedBytes::copy_of(frame), start + at);
  }
  /// The number of events in each batch that is ready.
  std::vector<std::size_t> take(Duration at = {}) {
    std::vector<std::size_t> events;
    while (batcher.take(batches, start + at)) events.push_back(batches.back().events);
    return events;
  }
  using Sizes = std::vector<std::size_t>;

  const Time start = Time() + 1h;
  const std::shared_ptr<const Rule> rule = make_rule(1);
  Batcher batcher{rule, 3ms};
  FrameBatches batches;
};

TEST_F(Batching, ClosesAt1024Events) {
  for (int i = 0; i < 15; ++i) add(64);
  EXPECT_EQ(take(), Sizes{});
  add(64);
  EXPECT_EQ(take(), Sizes{1024});
  EXPECT_EQ(batcher.deadline(), link::never);
}

TEST_F(Batching, KeepsFramesWhole) {
  add(1000);
  add(25);
  EXPECT_EQ(take(), Sizes{1000});
  EXPECT_EQ(take(3ms), Sizes{25});
}

TEST_F(Batching, ClosesWhenTheHitsWouldNotFit) {
  add(1, {}, batch_hits / 2);
  add(2, {}, batch_hits / 4 + 1);
  EXPECT_EQ(take(), Sizes{1});
}

TEST_F(Batching, TheDeadlineRunsFromTheFirstFrame) {
  add(1);
  add(1, 2ms);
  EXPECT_EQ(batcher.deadline(), start + 3ms);
  EXPECT_EQ(take(3ms - 1ns), Sizes{});
  EXPECT_EQ(take(3ms), Sizes{2});
  EXPECT_EQ(batches.back().closed_by, ClosedBy::deadline);
}

TEST_F(Batching, ClosesInTimeToBeMatchedByTheDeadline) {
  add(1024);
  take();
  batches.back().finished = batches.back().started + 500us;
  batcher.recycle(batches);
  add(256);
  EXPECT_NEAR((batcher.deadline() - start) / 1.0ms, 2, 0.01);
  add(700);
  EXPECT_EQ(batcher.deadline(), start + 375us);
}

TEST_F(Batching, FillsOnWhileNobodyTakesIt) {
  add(1);
  add(1, 1s);
  EXPECT_EQ(take(1s), Sizes{2});
}

TEST_F(Batching, DoesNotWaitWhileDraining) {
  add(1);
  batcher.start_draining();
  EXPECT_EQ(take(), Sizes{1});
}

TEST_F(Batching, ABatchKeepsTheRuleThatItOpenedWith) {
  const auto next = make_rule(3);
  add(1);
  batcher.use(next, start);
  add(2);
  EXPECT_EQ(take(3ms), (Sizes{1, 2}));
  EXPECT_EQ(batches.front().rule, rule);
  EXPECT_EQ(batches.back().rule, next);
  batcher.recycle(batches);
  EXPECT_EQ(rule.use_count(), 1) << "a spare batch must not keep an old library alive";
}

TEST_F(Batching, HoldsAFrameWhereItLies) {
  const auto frame = link::SharedBytes::copy_of(test::make_frame(1, 0, 1024));
  batcher.add({}, view_frame(frame.bytes).header, frame, start);
  ASSERT_EQ(take(), Sizes{1024});
  EXPECT_EQ(batches.back().inputs.at(0).frame.bytes.data(), frame.bytes.data());
  EXPECT_EQ(frame.owner.use_count(), 2);
}

class Reloading : public ::testing::Test {
 protected:
  std::string calls;
  Reloader reloader{{.start_attempt = [this] { calls += "start "; },
                     .apply = [this](const LoadResult&) { calls += "apply "; },
                     .all_done = [this] { calls += "ready "; }}};
};

TEST_F(Reloading, EachRequestAtRestIsOneAttempt) {
  for (int i = 0; i < 2; ++i) {
    reloader.request();
    reloader.finished({});
  }
  EXPECT_EQ(calls, "start apply ready start apply ready ");
}

TEST_F(Reloading, RequestsDuringAnAttemptLeadToExactlyOneMore) {
  for (int i = 0; i < 5; ++i) reloader.request();
  reloader.finished({});
  EXPECT_EQ(calls, "start apply start ");
  reloader.finished({});
  EXPECT_EQ(calls, "start apply start apply ready ");
}

TEST(DecisionStore, StaysWithinItsBytesAndKeepsWhatWasLoadedLast) {
  namespace fs = std::filesystem;
  const mdctrig::testing::Scratch scratch;
  const fs::path folder = scratch.path("decisions");
  const DecisionStore store(folder, {.bytes = 2500});
  const std::vector<std::byte> library(1000);
  const auto stored = [&](int decision) { return folder / fmt::format("{:016x}", decision); };
  for (const int decision : {1, 2}) {
    store.keep(decision, library, {});
    fs::last_write_time(stored(decision), fs::last_write_time(stored(decision)) - 60min / decision);
  }
  store.keep(1, library, {});
  store.keep(3, library, {});
  EXPECT_TRUE(fs::exists(stored(1)));
  EXPECT_FALSE(fs::exists(stored(2)));
  EXPECT_EQ(fs::file_size(stored(3) / "library.tpl"), library.size());
}

TEST(SettingsFile, ReadsAFileAsEditorsSaveIt) {
  std::string all;
  const auto text =
      "\xEF\xBB\xBF# note\r\n\r\n  Batch_Deadline_MS=2 # why\r\n--library = \"a #1.tpl\"\rinput =ipc://a=b";
  for (const auto& [number, name, value] : parse_settings_file(text, "file")) {
    all += fmt::format("{}:{}:{}|", number, name, value);
  }
  EXPECT_EQ(all, "3:batch-deadline-ms:2|4:library:a #1.tpl|5:input:ipc://a=b|");
  for (const char* bad : {"threads 2", "= 2", "library = \"open", "[section]"}) {
    EXPECT_THROW(parse_settings_file(bad, "file"), Error) << bad;
  }
}

TEST(Settings, APaddedNumberIsNotOctal) {
  const std::array arguments{"mdctrigd", "--threads", "010", "--device=00"};
  const Settings settings = read_settings(arguments.size(), arguments.data()).value();
  EXPECT_EQ(settings.threads, 10U);
  EXPECT_EQ(settings.device, 0);
}

TEST(SettingsFile, ReadsCpuLists) {
  EXPECT_EQ(parse_cpu_list("8, 0-2 1"), (std::vector{0, 1, 2, 8}));
  for (const char* bad : {"", "-1", "3-1", "1-", "a", "0-99999"})
    EXPECT_THROW(parse_cpu_list(bad), Error) << bad;
}

TEST(SettingsFile, KeepsMetricsOnLoopbackUnlessTold) {
  EXPECT_EQ(link::parse_host_and_port("9000").text(), "127.0.0.1:9000");
  EXPECT_EQ(link::parse_host_and_port(":9000").text(), "127.0.0.1:9000");
  EXPECT_EQ(link::parse_host_and_port("[::1]:9000").text(), "[::1]:9000");
  for (const char* bad : {"", "host", "host:70000", "80,host:81"})
    EXPECT_THROW(link::parse_host_and_port(bad), Error) << bad;
}

}  // namespace
}  // namespace mdctrig::daemon
