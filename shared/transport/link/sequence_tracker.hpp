#pragma once

#include <map>
#include <vector>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/link/options.hpp"

namespace mdctrig::link {

/// A set of sequence numbers, stored as runs of consecutive numbers. A stream that arrives in order is one
/// run.
class SequenceSet {
 public:
  /// With more runs than this, the lowest is forgotten.
  static constexpr std::size_t max_runs = 4096;

  bool contains(std::uint64_t number) const;
  void insert(std::uint64_t number);
  void erase(std::uint64_t number);
  /// Forgets the runs that lie wholly below `number`.
  void forget_below(std::uint64_t number);
  std::size_t runs() const { return runs_.size(); }

 private:
  struct Run {
    std::uint64_t first;
    std::uint64_t last;
  };
  /// The index of the first run that does not end below `number`.
  std::size_t find(std::uint64_t number) const;
  void add_run(std::size_t index, Run run);

  std::vector<Run> runs_;
};

/// Remembers which frames a receiver has seen from each producer, in bounded memory. Forgetting may let a
/// repeat through, but never loses a frame.
class SequenceTracker {
 public:
  static constexpr std::size_t max_sources = 1024;
  static constexpr Duration expiry = std::chrono::minutes(10);

  enum class Arrival { fresh, in_progress, done };
  /// Says whether a frame is new (fresh), in progress or done. A fresh frame counts as in progress from now
  /// on.
  Arrival admit(const FrameHeader& header, Time now);
  /// Ends the work on a frame. Unless `done` is true, the frame's next copy counts as fresh.
  void finish(std::uint64_t source, std::uint64_t sequence, bool done);

  /// For plain links: records the frame, and returns the sequence number that was expected next from its
  /// source.
  std::uint64_t expected(const FrameHeader& header, Time now);
  std::size_t size() const { return sources_.size(); }

 private:
  struct Source {
    std::uint64_t lowest_pending = 0;
    std::uint64_t next = 0;
    SequenceSet in_progress;
    SequenceSet done;
    Time heard;
  };
  Source& hear(std::uint64_t source, Time now);

  std::map<std::uint64_t, Source> sources_;
};

}  // namespace mdctrig::link
