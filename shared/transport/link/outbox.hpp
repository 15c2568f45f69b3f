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

/// What an Outbox does when a frame is *settled*: acknowledged, finally rejected or, on a plain link, sent.
/// Each callback is optional.
struct Settling {
  /// Called once for each frame when it is settled, with the ticket that `add` was given for it.
  std::function<void(const Ticket& origin, std::optional<std::string_view> rejection)> settled;
  /// Called once for each `add`, with the time that it took to settle all its frames.
  std::function<void(Duration)> delivered;
  /// Whether a rejected frame is offered to the other receivers, and settled only once all have rejected it.
  /// A disconnected receiver is awaited for five timeouts.
  bool tries_others = false;
  /// If set, called instead of `settled` for a frame that is finally rejected.
  std::function<void(const Ticket& origin, ByteView frame)> unwanted;
};

/// The sending end of a link: holds frames until they are settled. They go out at the next `act`.
class Outbox : public End {
 public:
  /// Takes ownership of frames, which it does not check. They get ids from `next_id` on. `origins` is empty,
  /// or has a ticket for each frame. The buffer is freed once all its frames are settled and ZeroMQ has
  /// finished with it.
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
    std::span<std::byte> bytes;  ///< The frame. Its Entry lies just before it.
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
  /// The containers reuse their nodes through this pool, so a frame costs no allocation.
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
/// Makes an outbox for the kind of link that `options` name.
std::unique_ptr<Outbox> make_outbox(const Options& options, Settling settling, Transport& transport);

}  // namespace mdctrig::link
