#include "mdctrig/link/outbox.hpp"

#include <utility>

namespace mdctrig::link {
namespace {

/// Enough for a steady stream. What a stall or a freak frame needed beyond this goes back to the system.
constexpr std::size_t max_spare_buffers = 48;
constexpr std::size_t max_spare_bytes = 24 << 20;

class PlainOutbox final : public Outbox {
 public:
  PlainOutbox(Outcomes outcomes, Transport& transport) : Outbox(std::move(outcomes), transport) {}

  void take_message(const Address& /*from*/, ByteView /*message*/, Time /*now*/) override {}

  Time act(Time now) override {
    while (!frames_.empty() && send_to_any(frames_.begin()->second.bytes)) {
      ++next_unsent_;
      settle(frames_.begin(), std::nullopt, now);
    }
    return never;
  }

 private:
  bool send_to_any(ByteView frame) {
    const std::size_t endpoints = transport_.endpoints().size();
    for (std::size_t tried = 0; tried < endpoints; ++tried) {
      if (transport_.send({turn_++ % endpoints}, std::array{frame})) return true;
    }
    return false;
  }

  std::size_t turn_ = 0;
};

}  // namespace

void Outbox::add(Bytes& frames, std::span<const Ticket> origins, Time now) {
  if (frames.empty()) return;
  const auto parcel = parcels_.insert(parcels_.end(), {std::exchange(frames, {}), 0, now});
  for (ByteView rest = parcel->bytes; !rest.empty(); ++parcel->unsettled) {
    ByteView front = rest;
    const FrameHeader header = *take<FrameHeader>(front);
    const Ticket origin = origins.empty() ? Ticket{.sequence = header.sequence} : origins[parcel->unsettled];
    frames_.emplace_hint(frames_.end(), next_id_++,
                         Held{rest.first(header.size), header.events, origin, parcel});
    held_ += {header.events, header.size};
    rest = rest.subspan(header.size);
  }
}

Bytes Outbox::spare_buffer() {
  if (spare_buffers_.empty()) return {};
  Bytes buffer = std::move(spare_buffers_.back());
  spare_buffers_.pop_back();
  return buffer;
}

void Outbox::settle(Frames::iterator frame, std::optional<std::string_view> rejection, Time now) {
  const Held held = frame->second;
  frames_.erase(frame);
  held_ -= held.load();
  Statistics& statistics = transport_.statistics();
  if (rejection) {
    statistics.rejected_frames.add();
  } else {
    statistics.frames.add();
    statistics.events.add(held.events);
    statistics.bytes.add(held.bytes.size());
  }
  if (outcomes_.settled) outcomes_.settled(held.origin, rejection);

  if (--held.parcel->unsettled != 0) return;
  if (outcomes_.delivered) outcomes_.delivered(now - held.parcel->added);
  std::size_t spare_bytes = held.parcel->bytes.capacity();
  for (const Bytes& spare : spare_buffers_) spare_bytes += spare.capacity();
  if (spare_buffers_.size() < max_spare_buffers && spare_bytes <= max_spare_bytes) {
    spare_buffers_.emplace_back(std::move(held.parcel->bytes)).clear();
  }
  parcels_.erase(held.parcel);
}

std::unique_ptr<Outbox> plain_outbox(const Options& /*options*/, Outcomes outcomes, Transport& transport) {
  return std::make_unique<PlainOutbox>(std::move(outcomes), transport);
}

std::unique_ptr<Outbox> make_outbox(const Options& options, Outcomes outcomes, Transport& transport) {
  return (options.kind == Kind::plain ? plain_outbox : acknowledged_outbox)(options, std::move(outcomes),
                                                                            transport);
}

}  // namespace mdctrig::link
