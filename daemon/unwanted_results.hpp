#pragma once

#include <future>
#include <vector>

#include "mdctrig/link/inbox.hpp"
#include "reject_folder.hpp"

namespace mdctrig::daemon {

/// Saves results that every consumer has rejected, when the input link is plain and so no producer has a
/// copy. Their frames count against the input's budget until the results are on the disk, so a full disk
/// stalls the stream and loses nothing.
class UnwantedResults {
 public:
  explicit UnwantedResults(RejectFolder& folder);

  void add(const link::Ticket& origin, ByteView result);
  /// Starts saving the results collected so far, and acknowledges saved ones to `inbox`. Returns when to call
  /// again.
  link::Time act(link::Inbox& inbox, link::Time now);
  /// From now on, saves results at once, instead of collecting them into one file a second.
  void hurry() { hurried_ = true; }
  /// The results that are not known to be on the disk.
  ByteView unsaved() const { return results_; }

 private:
  void finish_file(link::Inbox& inbox, link::Time now);

  RejectFolder& folder_;
  link::BoundedLog log_;
  Bytes results_;
  std::vector<link::Ticket> origins_;
  std::future<std::string> file_;  ///< Valid while a file is being written.
  std::size_t bytes_in_file_ = 0;
  std::size_t frames_in_file_ = 0;
  link::Time next_file_{};
  bool hurried_ = false;
};

}  // namespace mdctrig::daemon
