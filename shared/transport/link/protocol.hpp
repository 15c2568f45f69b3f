// The messages of the acknowledged link, as docs/links.md gives them.
#pragma once

#include <array>
#include <cassert>
#include <cstring>
#include <optional>
#include <string_view>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig::link {

inline constexpr std::uint16_t link_version = 1;
inline constexpr std::size_t max_receipt_ids = 8192;
inline constexpr std::size_t max_bundle_bytes = 1 << 20;  ///< The limit for a message with several frames.

enum class MessageKind : std::uint16_t { greeting = 1, frames, receipt, rejection, heartbeat, goodbye };
/// A tap's ends have roles of their own, so that its reader can never take a consumer's place by mistake.
enum class Role : std::uint16_t { sender = 1, receiver, tap, tap_reader };
enum class Cause : std::uint64_t { leaving = 1, refused, reset };

struct MessageHeader {
  std::array<char, 4> magic{'M', 'D', 'C', 'L'};
  std::uint16_t version = link_version;
  MessageKind kind{};
  std::uint64_t connection = 0;
};

struct Greeting {
  Role role{};
  std::uint16_t frame_version = 1;
  std::uint32_t timeout_ms = 0;
  std::uint64_t chamber = 0;
  std::uint64_t max_frame_bytes = 0;
};

/// Precedes each frame in a message.
struct Entry {
  std::uint64_t id;
  std::uint64_t size;
};

/// An amount of frames, in events and bytes: a credit, a budget, or the part of either that is in use.
struct Load {
  std::uint64_t events = 0;
  std::uint64_t bytes = 0;

  friend Load operator+(Load a, Load b) { return {a.events + b.events, a.bytes + b.bytes}; }
  Load& operator+=(Load other) { return *this = *this + other; }
  Load& operator-=(Load other) {
    assert(other.within(*this));
    return *this = {events - other.events, bytes - other.bytes};
  }
  bool operator==(const Load&) const = default;
  bool within(Load limit) const { return events <= limit.events && bytes <= limit.bytes; }
};

/// Whether a sender may send `frame`. A sender with no unanswered frames may send one of any size on any
/// credit above zero, so that a large frame is never stuck.
inline bool credit_allows(Load credit, Load unanswered, Load frame) {
  return unanswered == Load{} ? credit.events != 0 && credit.bytes != 0 : (unanswered + frame).within(credit);
}

static_assert(sizeof(MessageHeader) == 16 && sizeof(Greeting) == 24 && sizeof(Entry) == 16 &&
              sizeof(Load) == 16);

/// Removes a T from the front of `bytes`, which need not be aligned. Returns nothing if they are too short.
template <class T>
std::optional<T> take(ByteView& bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  bytes = bytes.subspan(sizeof(T));
  return value;
}

template <class T>
  requires std::has_unique_object_representations_v<T>
ByteView bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}
inline ByteView text_bytes(std::string_view text) { return std::as_bytes(std::span(text)); }

/// Reads a receiver's message: sets `credit` if it states one, and calls `answer(id, rejection)` for each
/// frame that it answers. Returns how the message breaks the protocol, or nothing.
template <class Answer>
std::string_view read_answers(MessageKind kind, ByteView body, Load& credit, Answer answer) {
  if (kind == MessageKind::receipt) {
    const auto stated = take<Load>(body);
    if (!stated || body.size() % sizeof(std::uint64_t) != 0) return "it sent a malformed receipt";
    credit = *stated;
    while (const auto id = take<std::uint64_t>(body)) answer(*id, std::nullopt);
    return {};
  }
  if (kind != MessageKind::rejection) return "it sent a kind of message that receivers do not";
  const auto id = take<std::uint64_t>(body);
  if (!id) return "it sent a malformed rejection";
  answer(*id, printable(as_text(body)));
  return {};
}

}  // namespace mdctrig::link
