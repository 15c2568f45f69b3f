#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <memory_resource>
#include <optional>
#include <vector>

#include "mdctrig/link/end.hpp"
#include "mdctrig/link/protocol.hpp"

namespace mdctrig::link {

/// Both are optional.
struct Outcomes {
  /// Gets each frame's origin once: when the frame is acknowledged or rejected, or on a plain link sent.
  std::function<void(const Ticket& origin, std::optional<std::string_view> rejection)> settled;
  /// Gets, for each `add`, how long it took until all its frames were settled.
  std::function<void(Duration)> delivered;
};

/// The sending end of a link: holds frames until they are settled. They go out at the next `act`.
class Outbox : public End {
 public:
  /// Takes the trusted frames that lie back to back in `frames`, and leaves that empty.
  /// They get the ids from `next_id` on, and each the origin at its index, if any are given.
  void add(Bytes& frames, std::span<const Ticket> origins, Time now);
  /// An empty buffer for the next `add`: if there is one, that of frames which were settled.
  Bytes spare_buffer();

  std::uint64_t next_id() const { return next_id_; }
  std::uint64_t lowest_pending() const { return frames_.empty() ? next_id_ : frames_.begin()->first; }
  /// Whether every frame has been sent at least once.
  bool all_sent() const { return next_unsent_ == next_id_; }
  Load held() const { return held_; }

 protected:
  struct Parcel {
    Bytes bytes;
    std::size_t unsettled;
    Time added;
  };
  struct Held {
    ByteView bytes;
    std::uint32_t events;
    Ticket origin;
    std::pmr::list<Parcel>::iterator parcel;

    Load load() const { return {events, bytes.size()}; }
  };
  using Frames = std::pmr::map<std::uint64_t, Held>;

  Outbox(Outcomes outcomes, Transport& transport) : transport_(transport), outcomes_(std::move(outcomes)) {}
  void settle(Frames::iterator frame, std::optional<std::string_view> rejection, Time now);

  Transport& transport_;
  /// Nodes come back to this pool, so a steady stream allocates nothing.
  std::pmr::unsynchronized_pool_resource pool_;
  Frames frames_{&pool_};  ///< By id.
  std::uint64_t next_unsent_ = 0;

 private:
  Outcomes outcomes_;
  std::pmr::list<Parcel> parcels_{&pool_};
  std::vector<Bytes> spare_buffers_;
  std::uint64_t next_id_ = 0;
  Load held_;
};

std::unique_ptr<Outbox> acknowledged_outbox(const Options& options, Outcomes outcomes, Transport& transport);
std::unique_ptr<Outbox> plain_outbox(const Options& options, Outcomes outcomes, Transport& transport);
/// Of the kind that `options` name.
std::unique_ptr<Outbox> make_outbox(const Options& options, Outcomes outcomes, Transport& transport);

}  // namespace mdctrig::link
