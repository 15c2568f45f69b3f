#pragma once

#include <map>
#include <vector>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/link/options.hpp"

namespace mdctrig::link {

/// Sequence numbers, kept as runs: a stream that arrives in order takes one.
class SequenceSet {
 public:
  /// Past this, the lowest run is forgotten.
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

/// What a receiver remembers of each producer, in bounded memory. Forgetting can only let a repeat through.
class SequenceTracker {
 public:
  static constexpr std::size_t max_sources = 1024;
  static constexpr Duration expiry = std::chrono::minutes(10);

  enum class Verdict { fresh, in_progress, done };
  /// A fresh frame is in progress from now on.
  Verdict admit(const FrameHeader& header, Time now);
  /// Ends the work on a frame. One that was not `done` will be fresh again.
  void finish(std::uint64_t source, std::uint64_t sequence, bool done);

  /// For links without repeats: the sequence number that would have followed the highest so far.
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
