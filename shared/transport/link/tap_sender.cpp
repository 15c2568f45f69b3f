#include "mdctrig/link/tap_sender.hpp"

#include <algorithm>

#include "mdctrig/link/send_buffer.hpp"

namespace mdctrig::link {

TapSender::TapSender(const Options& options, Transport& transport)
    : statistics_(transport.statistics()),
      connections_(options, Role::tap, max_input_frame_bytes, transport, *this) {}

void TapSender::offer(ByteView frame, std::uint32_t events, Time now) {
  const Load load{events, frame.size()};
  for (auto& [peer, reader] : readers_) {
    if (!reader.has_room_for(load) || *queued_bytes_ + load.bytes > max_queued_bytes) continue;
    SendBuffer message;
    message.copy_frame(frame);
    std::ranges::copy(bytes_of(Entry{next_id_, frame.size()}), message.bytes.begin() + sizeof(MessageHeader));
    *queued_bytes_ += load.bytes;
    const std::shared_ptr<Bytes> copy(new Bytes(std::move(message.bytes)),
                                      [queued = queued_bytes_, load](const Bytes* sent) {
                                        delete sent;
                                        *queued -= load.bytes;
                                      });
    connections_.send_in_place(peer, MessageKind::frames, *copy, copy, now);
    reader.in_flight.emplace(next_id_++, load);
    reader.unanswered += load;
    statistics_.count_frame(load.events, load.bytes);
  }
}

bool TapSender::wanted() const {
  return std::ranges::any_of(readers_, [](const auto& entry) { return entry.second.has_room_for({1, 1}); });
}

std::string_view TapSender::received(PeerId peer, MessageKind kind, const SharedBytes& body, Time /*now*/) {
  Reader& reader = readers_.at(peer);
  const std::string_view breach =
      read_answers(kind, body.bytes, reader.credit, [&](std::uint64_t id, const auto& /*rejection*/) {
        if (const auto answered = reader.in_flight.extract(id)) reader.unanswered -= answered.mapped();
      });
  reader.credit.bytes = std::min<std::uint64_t>(reader.credit.bytes, max_bytes_a_reader);
  return breach;
}

}  // namespace mdctrig::link
