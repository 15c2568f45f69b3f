// One suite for every backend and every instruction set of the host.
#pragma once

#include <gtest/gtest.h>

#include "mdctrig/filter/filter.hpp"
#include "tests/support/frames.hpp"

namespace mdctrig::testing {

struct Segment {
  Window window;
  std::uint16_t first_template;
  Mask hits;
  bool operator==(const Segment&) const = default;
};
void PrintTo(const Segment& segment, std::ostream* out);

/// All that an output frame says of one event.
struct Outcome {
  std::uint32_t flags;
  Event kept;
  std::vector<std::int32_t> tdc;
  std::vector<Segment> segments;
};
std::vector<Outcome> outcomes_of(ByteView frames);
std::vector<Verdict> verdicts_of(const Backend& backend, ByteView input, const Library& library,
                                 const Conditions& conditions = {});

/// A fixture whose parameter is the backend's name and hardware. Without a GPU, the "gpu" tests are skipped.
class OnEachBackend : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  Bytes filtered(ByteView input, const Library& library, const Conditions& conditions = {},
                 Forward forward = Forward::both);
  /// Filters one event, whose hits get their tdc and adc from `frames_of`.
  Outcome outcome(const Event& event, const Library& library, const Conditions& conditions = {});

  std::shared_ptr<Backend> backend;
  FilterStatistics statistics;  ///< Summed over everything that this test has filtered.
};

/// The same, for every backend but the reference.
class OnEachFastBackend : public OnEachBackend {
 protected:
  /// Expects the reference's verdicts, and its output byte for byte. Check `statistics` afterwards, to be
  /// sure that the case was not trivial.
  void expect_as_reference(ByteView input, const Library& library, const Conditions& conditions = {});
};

}  // namespace mdctrig::testing
