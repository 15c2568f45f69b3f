#include "backends.hpp"

#include <cstdlib>
#include <map>

#include "mdctrig/io/error.hpp"

namespace mdctrig::testing {
namespace {

const std::map<std::string, std::shared_ptr<Backend>>& host_backends() {
  static const auto backends = [] {
    std::map<std::string, std::shared_ptr<Backend>> all;
    auto list = cpu_backends();
    list.push_back(reference_backend());
    for (auto& backend : list) {
      std::string label = backend->name() + "_" + backend->hardware();
      std::ranges::replace_if(label, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
      all[label] = std::move(backend);
    }
    return all;
  }();
  return backends;
}

std::vector<std::string> labels(bool with_reference) {
  std::vector<std::string> all{"gpu"};
  for (const auto& [label, backend] : host_backends())
    if (with_reference || backend->name() != "reference") all.push_back(label);
  return all;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Chain, OnEachBackend, ::testing::ValuesIn(labels(true)),
                         [](const auto& info) { return info.param; });
INSTANTIATE_TEST_SUITE_P(Chain, OnEachFastBackend, ::testing::ValuesIn(labels(false)),
                         [](const auto& info) { return info.param; });

void PrintTo(const Segment& segment, std::ostream* out) {
  *out << fmt::format("superlayer {} column {} template {} hits {:#x}", superlayer_of(segment.window),
                      column_of(segment.window), segment.first_template, segment.hits);
}

std::vector<Outcome> outcomes_of(ByteView frames) {
  std::vector<Outcome> all;
  for_each_frame(frames, [&](const Frame& frame) {
    for (std::size_t event = 0; event < frame.header.events; ++event) {
      Outcome& outcome = all.emplace_back(Outcome{frame.flags[event], copy_of(frame.wires_of(event))});
      if (frame.has(content::tdc))
        outcome.tdc = copy_of(frame.tdc.subspan(frame.hit_begin[event], outcome.kept.size()));
      if (!frame.has(content::segments)) continue;
      for (std::size_t i = frame.segment_begin[event]; i < frame.segment_begin[event + 1]; ++i)
        outcome.segments.push_back(
            {frame.segment_windows[i], frame.segment_templates[i], frame.segment_hits[i]});
    }
  });
  return all;
}

std::vector<Verdict> verdicts_of(const Backend& backend, ByteView input, const Library& library,
                                 const Conditions& conditions) {
  const Rule rule(backend, library, conditions);
  Filter filter(backend, library.chamber());
  std::vector<Verdict> all;
  Buffer<Verdict> of_frame;
  for_each_frame(input, [&](const Frame& frame) {
    filter.judge(rule, frame, of_frame);
    all.append_range(of_frame);
  });
  return all;
}

void OnEachBackend::SetUp() {
  try {
    backend = GetParam() == "gpu" ? cuda_backend(0) : host_backends().at(GetParam());
  } catch (const Error& error) {
    ASSERT_EQ(std::getenv("MDCTRIG_REQUIRE_GPU"), nullptr) << error.what();
    GTEST_SKIP() << error.what();
  }
}

Bytes OnEachBackend::filtered(ByteView input, const Library& library, const Conditions& conditions,
                              Forward forward) {
  Bytes output;
  statistics += Filter(*backend, library.chamber(), forward)
                    .run(Rule(*backend, library, conditions), views_of(input), output);
  for_each_frame(output,
                 [](const Frame& frame) { EXPECT_TRUE(check_frame(frame.bytes, max_output_frame_bytes)); });
  return output;
}

Outcome OnEachBackend::outcome(const Event& event, const Library& library, const Conditions& conditions) {
  return outcomes_of(filtered(frames_of(std::span(&event, 1)), library, conditions)).at(0);
}

void OnEachFastBackend::expect_as_reference(ByteView input, const Library& library,
                                            const Conditions& conditions) {
  const auto reference = reference_backend();
  Bytes expected;
  Filter(*reference, library.chamber()).run(Rule(*reference, library, conditions), views_of(input), expected);
  ASSERT_TRUE(verdicts_of(*backend, input, library, conditions) ==
              verdicts_of(*reference, input, library, conditions));
  const Bytes actual = filtered(input, library, conditions);
  if (hash(actual) == hash(expected)) return;

  const std::vector got = outcomes_of(actual);
  const std::vector wanted = outcomes_of(expected);
  for (std::size_t event = 0; event < wanted.size(); ++event) {
    ASSERT_EQ(got.at(event).kept, wanted[event].kept) << "event " << event;
    ASSERT_EQ(got[event].segments, wanted[event].segments) << "event " << event;
  }
  FAIL() << "the frames differ, though not in their wires or segments";
}

}  // namespace mdctrig::testing
