#include "mdctrig/link/outbox.hpp"

#include <utility>

namespace mdctrig::link {
namespace {

class PlainOutbox final : public Outbox {
 public:
  PlainOutbox(Settling settling, Transport& transport) : Outbox(std::move(settling), transport) {}

  void take_message(const Address& /*from*/, const SharedBytes& /*message*/, Time /*now*/) override {}

  Time act(Time now) override {
    while (!frames_.empty() && send_to_any(frames_.begin()->second)) {
      ++next_unsent_;
      settle(frames_.begin(), std::nullopt, now);
    }
    return never;
  }

 private:
  bool send_to_any(const HeldFrame& frame) {
    const std::size_t endpoints = transport_.endpoints().size();
    for (std::size_t tried = 0; tried < endpoints; ++tried) {
      if (transport_.send_shared({turn_++ % endpoints}, {frame.bytes, frame.buffer->bytes})) return true;
    }
    return false;
  }

  std::size_t turn_ = 0;
};

}  // namespace

void Outbox::add(SendBuffer frames, std::span<const Ticket> origins, Time now) {
  assert(origins.empty() || origins.size() == frames.slots.size());
  if (frames.slots.empty()) return;
  const auto buffer = buffers_.insert(
      buffers_.end(), {std::make_shared<Bytes>(std::move(frames.bytes)), frames.slots.size(), now});
  for (std::size_t index = 0; index < frames.slots.size(); ++index) {
    const auto [offset, starts_message] = frames.slots[index];
    ByteView front = ByteView(*buffer->bytes).subspan(offset);
    const FrameHeader header = *take<FrameHeader>(front);
    assert(header.size % 8 == 0 && offset + header.size <= buffer->bytes->size());
    const std::span<std::byte> frame(buffer->bytes->data() + offset, header.size);
    std::ranges::copy(bytes_of(Entry{next_id_, header.size}), frame.data() - sizeof(Entry));
    const Ticket origin = origins.empty() ? Ticket{.sequence = header.sequence} : origins[index];
    frames_.emplace_hint(frames_.end(), next_id_++,
                         HeldFrame{frame, header.events, starts_message, origin, buffer});
    held_ += {header.events, header.size};
  }
}

Bytes Outbox::copy_of_held() const {
  Bytes copy;
  for (const auto& [id, frame] : frames_) append(copy, frame.bytes);
  return copy;
}

void Outbox::settle(Frames::iterator frame, std::optional<std::string_view> rejection, Time now) {
  const HeldFrame held = frame->second;
  frames_.erase(frame);
  held_ -= held.load();
  if (!rejection) transport_.statistics().count_frame(held.events, held.bytes.size());
  if (rejection && settling_.unwanted)
    settling_.unwanted(held.origin, held.bytes);
  else if (settling_.settled)
    settling_.settled(held.origin, rejection);

  if (--held.buffer->unsettled != 0) return;
  if (settling_.delivered) settling_.delivered(now - held.buffer->added);
  buffers_.erase(held.buffer);
}

std::unique_ptr<Outbox> plain_outbox(const Options& /*options*/, Settling settling, Transport& transport) {
  return std::make_unique<PlainOutbox>(std::move(settling), transport);
}

std::unique_ptr<Outbox> make_outbox(const Options& options, Settling settling, Transport& transport) {
  return (options.kind == Kind::plain ? plain_outbox : acknowledged_outbox)(options, std::move(settling),
                                                                            transport);
}

}  // namespace mdctrig::link
