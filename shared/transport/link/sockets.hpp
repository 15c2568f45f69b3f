#pragma once

#include <memory>

#include "mdctrig/link/end.hpp"
#include "mdctrig/link/host.hpp"
#include "mdctrig/link/protocol.hpp"

namespace mdctrig::link {

/// The ZeroMQ side of one end of a link: a socket for each endpoint, and network threads of their own.
/// One thread uses it at a time. An event loop waits for `descriptor`, then calls `pump`.
class Sockets : public Transport {
 public:
  /// What to do when no endpoint has ever worked, and each leads to a peer that cannot work with this one.
  enum class OnMismatch { keep_trying, throw_error };

  /// Binds at once. Throws an Error that names the endpoint or key file at fault.
  static std::unique_ptr<Sockets> open(const Options& options, Role role, std::size_t max_frame_bytes,
                                       OnMismatch on_mismatch);

  /// Readable whenever there is something for `pump` to do.
  virtual int descriptor() const = 0;
  /// For a thread without an event loop: sleeps until `pump` has work, or until `deadline`.
  void wait(Time deadline) const;
  /// Passes a limited number of waiting messages to `end`, and calls its `act`. Returns the latest time for
  /// the next call, which is `now` if work is left.
  virtual Time pump(End& end, Time now) = 0;
  /// Closes the sockets, and waits up to `patience` for queued messages to leave. Returns false if some did
  /// not.
  virtual bool close(Duration patience) = 0;
};

/// Throws if an endpoint or a key file is bad. It binds nothing, since a running program may hold the
/// address.
void check_options(const Options& options);

}  // namespace mdctrig::link
