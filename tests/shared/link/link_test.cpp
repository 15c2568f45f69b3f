#include <gtest/gtest.h>

#include <list>
#include <random>
#include <set>

#include "mdctrig/io/error.hpp"
#include "mdctrig/link/tap_sender.hpp"
#include "tests/support/fake_link.hpp"

namespace mdctrig::link {
namespace {

using namespace std::chrono_literals;
using test::FakeTransport;
using test::make_frame;
using Sequences = std::vector<std::uint64_t>;

struct Consumer {
  explicit Consumer(Load budget, std::uint64_t chamber = 0, Kind kind = Kind::acknowledged) {
    const auto accept = [this](const Ticket& ticket, const FrameHeader& header, const SharedBytes& frame,
                               Time) {
      EXPECT_TRUE(check_frame(frame.bytes, 1 << 16));
      last_frame = frame;
      tickets.push_back(ticket);
      accepted.push_back(header.sequence);
    };
    inbox =
        make_inbox({.kind = kind, .chamber = chamber, .log = {}}, {budget, 1 << 16, accept, {}}, transport);
  }
  void acknowledge_all() {
    for (const Ticket& ticket : std::exchange(tickets, {})) inbox->acknowledge(ticket);
  }

  FakeTransport transport;
  std::unique_ptr<Inbox> inbox;
  std::vector<Ticket> tickets;
  Sequences accepted;
  SharedBytes last_frame;
  bool frozen = false;
};

struct Producer {
  explicit Producer(const std::vector<FakeTransport*>& binders, std::uint64_t chamber = 0)
      : transport(binders) {
    const auto settled = [this](const Ticket& origin, std::optional<std::string_view> rejection) {
      (rejection ? rejected : acknowledged).push_back(origin.sequence);
      if (rejection) last_rejection = *rejection;
    };
    outbox = make_outbox({.chamber = chamber, .log = {}}, {.settled = settled}, transport);
  }
  void add(std::size_t frames, std::size_t events = 1, std::size_t hits = 1) {
    SendBuffer buffer;
    for (std::size_t i = 0; i < frames; ++i)
      buffer.copy_frame(make_frame(source, outbox->next_id() + i, events, hits));
    outbox->add(std::move(buffer), {}, {});
  }

  FakeTransport transport;
  std::unique_ptr<Outbox> outbox;
  std::uint64_t source = random_id();
  Sequences acknowledged;
  Sequences rejected;
  std::string last_rejection;
};

/// Connects a receiver that takes frames up to version `read` to a sender of version `written`. Returns how
/// many frames arrive of the one that is sent, and the refusal that the receiver reports.
std::pair<int, std::string> negotiate(std::uint16_t written, std::uint16_t read,
                                      bool as_release_1_1 = false) {
  FakeTransport binder;
  FakeTransport connector({&binder});
  int arrived = 0;
  const auto inbox = make_inbox({.log = {}, .frame_version = read},
                                {{10, 1 << 20}, 1 << 16, [&](auto&&...) { ++arrived; }, {}}, connector);
  const auto outbox =
      make_outbox({.log = {}, .frame_version = written}, {.settled = [](auto&&...) {}}, binder);
  SendBuffer buffer;
  buffer.copy_frame(make_frame(1, 0));
  outbox->add(std::move(buffer), {}, {});
  for (int step = 0; step < 8; ++step) {
    connector.pump(*inbox, Time(1s));
    if (as_release_1_1 && !binder.mail.empty()) {  // That release refuses any frame version but its own.
      ByteView message = binder.mail.front().bytes;
      const MessageHeader header = take<MessageHeader>(message).value();
      if (header.kind == MessageKind::greeting && take<Greeting>(message)->frame_version != 1) {
        const MessageHeader goodbye{.kind = MessageKind::goodbye, .connection = header.connection};
        binder.send(binder.mail.front().from, std::array{bytes_of(goodbye), bytes_of(Cause::refused)});
        binder.mail.pop_front();
      }
    }
    binder.pump(*outbox, Time(1s));
  }
  return {arrived, connector.last_mismatch};
}

TEST(FrameVersions, AReceiverTakesEachVersionUpToItsOwnAndIsToldOfALaterOne) {
  const std::pair<int, std::string> delivered{1, ""};
  EXPECT_EQ(negotiate(1, 1), delivered);
  EXPECT_EQ(negotiate(1, 2), delivered);
  EXPECT_EQ(negotiate(2, 2), delivered);
  EXPECT_EQ(negotiate(1, 2, /*as_release_1_1=*/true), delivered);
  for (const std::uint16_t read : {1, 2}) {
    const auto [arrived, refusal] = negotiate(read + 1, read);
    EXPECT_EQ(arrived, 0);
    EXPECT_TRUE(refusal.contains(fmt::format("writes frame version {}", read + 1))) << refusal;
  }
}

class Link : public testing::Test {
 protected:
  Consumer& consumer(std::uint64_t events = 1000, std::uint64_t bytes = 1 << 20) {
    return consumers.emplace_back(Load{events, bytes});
  }
  Producer& producer() {
    std::vector<FakeTransport*> binders;
    for (Consumer& each : consumers) binders.push_back(&each.transport);
    return producers.emplace_back(binders);
  }

  void step() {
    for (Producer& each : producers) each.transport.pump(*each.outbox, now);
    for (Consumer& each : consumers) {
      if (!each.frozen) each.transport.pump(*each.inbox, now);
    }
  }
  /// Advances the clock by `time`, and delivers all messages.
  void run(Duration time = 0s) {
    for (const Time end = now + time; now < end; now += 50ms) step();
    for (int i = 0; i < 8; ++i) step();
  }

  Time now = Time() + 1h;
  std::list<Consumer> consumers;
  std::list<Producer> producers;
};

TEST_F(Link, HoldsAFrameUntilItIsAcknowledged) {
  Consumer& to = consumer();
  Producer& from = producer();
  from.add(3);
  run();
  EXPECT_EQ(to.accepted, (Sequences{0, 1, 2}));
  EXPECT_EQ(from.outbox->held().events, 3U);
  to.inbox->acknowledge(to.tickets[1]);
  run();
  EXPECT_EQ(from.acknowledged, Sequences{1});
  EXPECT_EQ(from.outbox->lowest_pending(), 0U);
  to.inbox->acknowledge(to.tickets[0]);
  run();
  EXPECT_EQ(from.outbox->lowest_pending(), 2U);
}

TEST_F(Link, ReadyFramesShareAMessageAndSoDoTheirAcknowledgements) {
  Consumer& to = consumer();
  Producer& from = producer();
  run();
  from.add(500);
  from.outbox->act(now);
  EXPECT_EQ(to.transport.mail.size(), 1U);
  run();
  to.acknowledge_all();
  to.inbox->act(now);
  EXPECT_EQ(from.transport.mail.size(), 1U);
}

TEST_F(Link, FramesAreCopiedOnlyWhenTheyAreSentAgain) {
  Consumer& to = consumer(1000, 8 << 20);
  Producer& from = producer();
  run();
  from.add(40, 1, 16'000);
  from.outbox->act(now);
  EXPECT_EQ(to.transport.mail.size(), 5U);
  EXPECT_EQ(from.transport.sent_without_copy, 5U);
  from.transport.reopen(0);
  run(1s);
  EXPECT_EQ(to.accepted.size(), 40U);
  EXPECT_EQ(from.transport.sent_without_copy, 5U) << "ZeroMQ may still be reading the first headers";
}

TEST_F(Link, AFrameKeepsItsMessageInMemoryUnlessMostOfThatIsUseless) {
  Consumer& to = consumer();
  Producer& from = producer();
  run();
  const auto frame_is_in_message = [&](std::size_t useless_bytes) {
    from.add(1);
    from.outbox->act(now);
    auto [address, bytes] = to.transport.mail.front();
    to.transport.mail.clear();
    append(bytes, bytes_of(Entry{99, useless_bytes}));
    append(bytes, std::vector<std::byte>(useless_bytes));
    const SharedBytes message = SharedBytes::copy_of(bytes);
    to.inbox->take_message(address, message, now);
    return to.last_frame.owner == message.owner;
  };
  EXPECT_TRUE(frame_is_in_message(8));
  EXPECT_FALSE(frame_is_in_message(8000));
  EXPECT_EQ(to.accepted, (Sequences{0, 1}));
}

TEST_F(Link, ATapLeavesOutWhatAReaderHasNoRoomForAndTheOthersStillGetIt) {
  Consumer& stuck = consumers.emplace_back(Load{2, 1 << 20}, 0, Kind::tap);
  Consumer& reading = consumers.emplace_back(Load{2, 1 << 20}, 0, Kind::tap);
  FakeTransport transport({&stuck.transport, &reading.transport});
  TapSender tap({.log = {}}, transport);
  const auto exchange = [&] {
    for (int i = 0; i < 3; ++i, step()) transport.pump(tap, now);
  };
  EXPECT_FALSE(tap.wanted());
  exchange();
  for (int sequence = 0; sequence < 5; ++sequence) {
    ASSERT_TRUE(tap.wanted());
    tap.offer(make_frame(1, sequence), 1, now);
    exchange();
    reading.acknowledge_all();
    exchange();
  }
  EXPECT_EQ(stuck.accepted, (Sequences{0, 1}));
  EXPECT_EQ(reading.accepted, (Sequences{0, 1, 2, 3, 4}));
}

TEST_F(Link, CreditLimitsEventsAndBytes) {
  Consumer& by_events = consumer(100);
  Consumer& by_bytes = consumer(1000, 3 * make_frame(0, 0, 10).size());
  producer().add(50, 10);
  run(10s);
  EXPECT_EQ(by_events.accepted.size(), 10U);
  EXPECT_EQ(by_bytes.accepted.size(), 3U);
  EXPECT_TRUE(by_events.inbox->saturated());
  EXPECT_EQ(by_events.transport.statistics().lost_peers.get(), 0U) << "heartbeats go on under back-pressure";
}

TEST_F(Link, AFrameLargerThanTheCreditGetsThroughAlone) {
  Consumer& to = consumer(10, 100);
  producer().add(2, 1024);
  run();
  EXPECT_EQ(to.accepted, Sequences{0});
  to.acknowledge_all();
  run();
  EXPECT_EQ(to.accepted, (Sequences{0, 1}));
}

TEST_F(Link, OneBudgetCoversAllPeersAndThoseThatHaveGone) {
  Consumer& to = consumer(100);
  for (int round = 0; round < 5; ++round) {
    producer().add(100);
    run(1s);
    producers.back().transport.reopen(0);
    run(1s);
  }
  EXPECT_EQ(to.inbox->held().events, 100U);
}

TEST_F(Link, ALateProducerGetsItsShareFromABusyOne) {
  Consumer& to = consumer(100);
  Producer& early = producer();
  early.add(5000);
  run();
  Producer& late = producer();
  late.add(5000);
  for (int round = 0; round < 30; ++round) {
    run();
    EXPECT_LE(to.inbox->held().events, 130U);
    to.acknowledge_all();
  }
  EXPECT_GT(late.acknowledged.size(), early.acknowledged.size() / 2);
}

TEST_F(Link, WithdrawnCreditStopsTheSender) {
  Consumer& to = consumer();
  Producer& from = producer();
  run();
  to.inbox->withdraw_credit();
  run();
  from.add(1);
  run(5s);
  EXPECT_TRUE(to.accepted.empty());
}

TEST_F(Link, ARepeatOfAFrameInProgressWaitsForItsAnswer) {
  Consumer& to = consumer();
  Producer& from = producer();
  from.add(1);
  run();
  from.transport.reopen(0);
  run(1s);
  EXPECT_EQ(from.transport.statistics().resent_lost.get(), 1U);
  EXPECT_TRUE(from.acknowledged.empty());
  to.acknowledge_all();
  run();
  EXPECT_EQ(to.accepted, Sequences{0});
  EXPECT_EQ(from.acknowledged, Sequences{0});
  EXPECT_EQ(to.inbox->held(), Load{});
}

TEST_F(Link, ARepeatOfARejectedFrameIsJudgedAfresh) {
  Consumer& to = consumer();
  Producer& from = producer();
  from.add(1);
  run();
  from.transport.reopen(0);
  run(1s);
  to.inbox->reject(to.tickets[0], FrameFault::corrupt, {}, now);
  run();
  EXPECT_EQ(to.accepted, (Sequences{0, 0}));
  EXPECT_TRUE(from.acknowledged.empty());
}

TEST_F(Link, ARejectionIsFinalAndSaysWhy) {
  Consumer& to = consumers.emplace_back(Load{10, 1 << 20}, 8);
  Producer& from = producer();
  from.add(1);
  run(5s);
  EXPECT_EQ(from.rejected, Sequences{0});
  EXPECT_NE(from.last_rejection.find("another chamber"), std::string::npos);
  EXPECT_EQ(to.transport.statistics().foreign_frames.get(), 1U);
}

TEST_F(Link, ASenderEnforcesTheReceiversLimitAndGoesOn) {
  Consumer& to = consumer();
  Producer& from = producer();
  from.add(1, 1, 1 << 16);
  from.add(1);
  run();
  EXPECT_EQ(from.rejected, Sequences{0});
  EXPECT_EQ(to.accepted, Sequences{1});
}

TEST_F(Link, ASilentPeerIsLostAtItsTimeout) {
  Consumer& to = consumer();
  Producer& from = producer();
  run();
  to.frozen = true;
  run(1950ms);
  EXPECT_EQ(from.transport.statistics().peers.get(), 1U);
  run(50ms);
  EXPECT_EQ(from.transport.statistics().peers.get(), 0U);
}

TEST_F(Link, AnOverdueFrameGoesToAnotherPeerAndTheFirstAnswerWins) {
  Consumer& slow = consumer();
  Consumer& quick = consumer();
  Producer& from = producer();
  run();
  from.add(1);
  run(900ms);
  ASSERT_EQ(slow.accepted, Sequences{0});
  EXPECT_TRUE(quick.accepted.empty());
  run(400ms);
  ASSERT_EQ(quick.accepted, Sequences{0});
  quick.acknowledge_all();
  run();
  EXPECT_EQ(from.acknowledged, Sequences{0});
  slow.acknowledge_all();
  run();
  EXPECT_EQ(from.acknowledged, Sequences{0});
}

TEST_F(Link, SlowPeersAreNotGivenEachOthersWork) {
  Consumer& one = consumer();
  Consumer& other = consumer();
  Producer& from = producer();
  run();
  for (int i = 0; i < 10; ++i) {
    from.add(1);
    run();
  }
  run(10s);
  EXPECT_EQ(one.accepted.size(), 5U);
  EXPECT_EQ(other.accepted.size(), 5U);
}

TEST_F(Link, BothEndsLearnWhyAGreetingIsRefused) {
  Consumer& to = consumers.emplace_back(Load{10, 1000}, 8);
  Producer& from = producers.emplace_back(std::vector{&to.transport}, 7);
  from.add(1);
  run(5s);
  EXPECT_TRUE(to.accepted.empty());
  for (const FakeTransport* end : {&to.transport, &from.transport}) {
    EXPECT_NE(end->last_mismatch.find("different chambers"), std::string::npos);
  }
}

TEST_F(Link, AnAnswerFromAnEarlierConnectionIsIgnored) {
  Consumer& to = consumer();
  Producer& from = producer();
  from.add(1);
  run();
  to.acknowledge_all();
  to.inbox->act(now);
  const FakeTransport::Message stale = from.transport.mail.front();
  to.frozen = true;
  from.transport.reopen(0);
  run(3s);
  from.transport.mail.push_back(stale);
  run();
  EXPECT_TRUE(from.acknowledged.empty());
}

TEST_F(Link, APlainReceiverStopsAtItsBudgetAndCountsGaps) {
  Consumer to({3, 1 << 20}, 0, Kind::plain);
  for (const int sequence : {0, 4, 2}) {
    EXPECT_TRUE(to.inbox->wants_messages());
    to.inbox->take_message({}, SharedBytes::copy_of(make_frame(1, sequence)), now);
  }
  EXPECT_FALSE(to.inbox->wants_messages());
  EXPECT_EQ(to.transport.statistics().skipped_frames.get(), 3U);
  EXPECT_EQ(to.transport.statistics().late_frames.get(), 1U);
}

class Storm : public Link, public testing::WithParamInterface<int> {};

TEST_P(Storm, EveryFrameIsStoredBeforeItIsAcknowledgedAndNoReceiverTakesOneTwice) {
  std::minstd_rand random(GetParam());
  const std::array all{&consumer(40), &consumer(100), &consumer(10)};
  Producer& from = producer();
  std::set<std::uint64_t> stored;
  const auto store_some = [&](Consumer& at) {
    std::ranges::shuffle(at.tickets, random);
    for (; !at.tickets.empty() && random() % 4 != 0; at.tickets.pop_back()) {
      stored.insert(at.tickets.back().sequence);
      at.inbox->acknowledge(at.tickets.back());
    }
  };
  for (int turn = 0; turn < 400 || from.outbox->held() != Load{}; ++turn, now += 100ms) {
    ASSERT_LT(turn, 3000) << "the link is stuck";
    const bool stormy = turn < 400;
    if (stormy) from.add(random() % 3, 1 + random() % 20);
    if (stormy && random() % 15 == 0) from.transport.reopen(random() % all.size());
    for (Consumer* each : all) {
      each->frozen = stormy && each->frozen != (random() % 25 == 0);
      if (!each->frozen) store_some(*each);
    }
    const std::size_t known = from.acknowledged.size();
    step();
    for (const std::uint64_t sequence : std::span(from.acknowledged).subspan(known)) {
      ASSERT_TRUE(stored.contains(sequence));
    }
  }
  EXPECT_EQ(from.acknowledged.size(), from.outbox->next_id());
  EXPECT_EQ(stored.size(), from.outbox->next_id());
  for (const Consumer* each : all) {
    EXPECT_EQ(std::set(each->accepted.begin(), each->accepted.end()).size(), each->accepted.size());
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, Storm, testing::Range(1, 9));

TEST(BoundedLog, LetsABurstThroughThenSaysWhatItLeftOut) {
  std::vector<std::string> lines;
  BoundedLog log([&](Severity, std::string_view line) { lines.emplace_back(line); });
  const Time start = Time() + 1h;
  for (int i = 0; i < 100; ++i) log.write(Severity::warning, std::to_string(i / 2), start);
  EXPECT_EQ(std::ssize(lines), BoundedLog::burst);
  log.write(Severity::warning, "later", start + BoundedLog::interval);
  EXPECT_EQ(lines.back(), "later (and 60 lines left out)");
}

TEST(Endpoints, SayTheirSideAndKey) {
  const auto endpoints =
      parse_endpoints({.endpoints = {"bind:tcp://localhost:*", "tcp://node:1?server-key=a.pub"},
                       .key = "my.key",
                       .allowed_keys = "all.pub"});
  EXPECT_EQ(endpoints[0].side, Side::bind);
  EXPECT_EQ(endpoints[0].address, "tcp://127.0.0.1:*");
  EXPECT_EQ(endpoints[1].side, Side::connect);
  EXPECT_EQ(endpoints[1].address, "tcp://node:1");
  EXPECT_EQ(endpoints[1].server_key, "a.pub");
  for (const char* bad :
       {"", "node:1", "tcp://node", "tcp://:1", "tcp://node:70000", "tcp://node:*", "inproc://a"}) {
    EXPECT_THROW(parse_endpoints({.endpoints = {bad}}), Error) << bad;
  }
}

}  // namespace
}  // namespace mdctrig::link
