#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <memory_resource>
#include <optional>
#include <vector>

#include "mdctrig/link/end.hpp"
#include "mdctrig/link/send_buffer.hpp"

namespace mdctrig::link {

/// How an Outbox settles frames. Each function is optional.
struct Settling {
  /// Gets each frame's origin once: when the frame is acknowledged or rejected, or on a plain link sent.
  std::function<void(const Ticket& origin, std::optional<std::string_view> rejection)> settled;
  /// Gets, for each `add`, how long it took until all its frames were settled.
  std::function<void(Duration)> delivered;
  /// Whether a rejected frame is offered to the other receivers, and settled only once all have rejected it.
  /// One that is away has five timeouts to come back.
  bool tries_others = false;
  /// If given, it gets a frame that is settled as rejected, in place of `settled`.
  std::function<void(const Ticket& origin, ByteView frame)> unwanted;
};

/// The sending end of a link: holds frames until they are settled. They go out at the next `act`.
class Outbox : public End {
 public:
  /// Takes over trusted frames. They get the ids from `next_id` on, and each the origin at its index, if any
  /// are given. The buffer is freed once all are settled and ZeroMQ has finished with it.
  void add(SendBuffer frames, std::span<const Ticket> origins, Time now);

  std::uint64_t next_id() const { return next_id_; }
  std::uint64_t lowest_pending() const { return frames_.empty() ? next_id_ : frames_.begin()->first; }
  /// Whether every frame has been sent at least once.
  bool all_sent() const { return unsent() == 0; }
  std::uint64_t unsent() const { return next_id_ - next_unsent_; }
  Load held() const { return held_; }
  /// The frames that are not settled, back to back.
  Bytes copy_of_held() const;

 protected:
  struct PendingBuffer {
    std::shared_ptr<Bytes> bytes;
    std::size_t unsettled;
    Time added;
  };
  struct HeldFrame {
    std::span<std::byte> bytes;  ///< Its Entry lies just before these.
    std::uint32_t events;
    bool starts_message;  ///< Whether there is room for a MessageHeader before the Entry.
    Ticket origin;
    std::pmr::list<PendingBuffer>::iterator buffer;

    Load load() const { return {events, bytes.size()}; }
  };
  using Frames = std::pmr::map<std::uint64_t, HeldFrame>;

  Outbox(Settling settling, Transport& transport) : transport_(transport), settling_(std::move(settling)) {}
  void settle(Frames::iterator frame, std::optional<std::string_view> rejection, Time now);

  Transport& transport_;
  Settling settling_;
  /// Nodes come back to this pool, so a frame costs no allocation.
  std::pmr::unsynchronized_pool_resource pool_;
  Frames frames_{&pool_};  ///< By id.
  std::uint64_t next_unsent_ = 0;

 private:
  std::pmr::list<PendingBuffer> buffers_{&pool_};
  std::uint64_t next_id_ = 0;
  Load held_;
};

std::unique_ptr<Outbox> acknowledged_outbox(const Options& options, Settling settling, Transport& transport);
std::unique_ptr<Outbox> plain_outbox(const Options& options, Settling settling, Transport& transport);
/// Of the kind that `options` name.
std::unique_ptr<Outbox> make_outbox(const Options& options, Settling settling, Transport& transport);

}  // namespace mdctrig::link
