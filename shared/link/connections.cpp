#include "mdctrig/link/connections.hpp"
#include "mdctrig/io/text.hpp"

#include <fmt/core.h>
#include <sys/random.h>

#include <algorithm>
#include <system_error>

namespace mdctrig::link {

using std::chrono::milliseconds;

std::uint64_t random_id() {
  std::uint64_t id = 0;
  if (getentropy(&id, sizeof id) != 0) throw std::system_error(errno, std::generic_category(), "getentropy");
  return std::max<std::uint64_t>(id, 1);
}

Connections::Connections(const Options& options, Role role, std::size_t max_frame_bytes, Transport& transport,
                         Listener& listener)
    : transport_(transport),
      listener_(listener),
      log_(options.log),
      timeout_(options.timeout),
      greeting_{.role = role,
                .timeout_ms = static_cast<std::uint32_t>(timeout_ / milliseconds(1)),
                .chamber = options.chamber,
                .max_frame_bytes = max_frame_bytes},
      calls_(transport.endpoints().size()) {
  for (std::size_t endpoint = 0; endpoint < calls_.size(); ++endpoint) {
    if (binds(endpoint)) calls_[endpoint].redial = never;
  }
}

void Connections::take_message(const Address& from, ByteView message, Time now) {
  const auto connection =
      std::ranges::find_if(connections_, [&](const auto& entry) { return entry.second.address == from; });
  const bool known = connection != connections_.end();
  const auto header = take<MessageHeader>(message);
  if (!header || header->magic != MessageHeader{}.magic) {
    if (known) return give_up(connection, "it sent what is not a link message", now);
    return transport_.mismatch(
        from.endpoint,
        fmt::format("{} does not speak the acknowledged link's protocol", transport_.origin(from)), now);
  }
  if (!known || connection->second.id != header->connection) {
    if (known && binds(from.endpoint) && header->kind == MessageKind::greeting) {
      give_up(connection, "it started a new connection", now);
    }
    return take_from_stranger(from, *header, message, now);
  }

  connection->second.heard = now;
  connection->second.quiet = false;
  if (header->kind == MessageKind::goodbye) return take_goodbye(connection, message, now);
  if (header->kind == MessageKind::heartbeat) return;
  const std::string_view breach = listener_.received(connection->first, header->kind, message, now);
  if (!breach.empty()) give_up(connection, breach, now);
}

void Connections::take_from_stranger(const Address& from, const MessageHeader& header, ByteView body,
                                     Time now) {
  if (binds(from.endpoint)) {
    if (header.kind == MessageKind::greeting) return take_greeting(from, header, body, now);
    if (header.kind != MessageKind::goodbye) {
      say_goodbye(from, header.connection, Cause::reset, "the connection was cut or given up");
    }
    return;
  }
  Call& call = calls_[from.endpoint];
  if (call.id == 0 || call.id != header.connection) return;
  if (header.kind == MessageKind::greeting) return take_greeting(from, header, body, now);
  if (header.kind == MessageKind::goodbye && take<Cause>(body) == Cause::refused) {
    call = {.redial = now + timeout_};
    transport_.mismatch(
        from.endpoint,
        fmt::format("{} refuses the link: {}", transport_.origin(from), printable(as_text(body))), now);
  }
}

void Connections::take_greeting(const Address& from, const MessageHeader& header, ByteView body, Time now) {
  const auto greeting = take<Greeting>(body);
  if (const std::string why = objection(header, greeting); !why.empty()) {
    say_goodbye(from, header.connection, Cause::refused, why);
    if (!binds(from.endpoint)) calls_[from.endpoint] = {.redial = now + timeout_};
    return transport_.mismatch(from.endpoint, fmt::format("refused {}: {}", transport_.origin(from), why),
                               now);
  }

  const PeerId peer = ++last_peer_;
  const Duration shorter_timeout = std::min<Duration>(timeout_, milliseconds(greeting->timeout_ms));
  connections_[peer] = {
      .address = from,
      .id = header.connection,
      .name = fmt::format("{} {} ({})", greeting->role == Role::sender ? "sender" : "receiver", peer,
                          transport_.origin(from)),
      .heartbeat = std::max<Duration>(shorter_timeout / 4, milliseconds(10)),
      .heard = now,
      .spoke = now};
  calls_[from.endpoint] = {.redial = never};
  if (binds(from.endpoint)) send(peer, MessageKind::greeting, std::array{bytes_of(greeting_)}, now);
  transport_.statistics().connections.add();
  transport_.statistics().peers.set(connections_.size());
  log_.write(Severity::info, fmt::format("{} connected", name(peer)), now);
  listener_.opened(peer, *greeting);
}

std::string Connections::objection(const MessageHeader& header,
                                   const std::optional<Greeting>& greeting) const {
  if (header.version != link_version) {
    return fmt::format("one end has link version {}, the other {}", header.version, link_version);
  }
  if (!greeting || (greeting->role != Role::sender && greeting->role != Role::receiver)) {
    return "the greeting is malformed";
  }
  if (greeting->frame_version != frame_version) {
    return fmt::format("one end has frame version {}, the other {}", greeting->frame_version, frame_version);
  }
  if (greeting->role == greeting_.role) {
    return fmt::format("both ends {} frames; are input and output swapped?",
                       greeting_.role == Role::sender ? "send" : "receive");
  }
  if (greeting->chamber != 0 && greeting_.chamber != 0 && greeting->chamber != greeting_.chamber) {
    return fmt::format(
        "the ends are for different chambers ({:016x} and {:016x}): is the library for the events' geometry?",
        greeting->chamber, greeting_.chamber);
  }
  if (connections_.size() >= max_peers) return fmt::format("a link has at most {} peers", max_peers);
  return {};
}

void Connections::take_goodbye(Iterator connection, ByteView body, Time now) {
  const auto cause = take<Cause>(body);
  if (cause == Cause::leaving) return close(connection, Severity::info, "left", now);
  const std::size_t endpoint = connection->second.address.endpoint;
  transport_.statistics().lost_peers.add();
  close(connection, Severity::warning, fmt::format("ended the connection: {}", printable(as_text(body))),
        now);
  if (cause == Cause::refused && !binds(endpoint)) calls_[endpoint].redial = now + timeout_;
}

void Connections::give_up(Iterator connection, std::string_view why, Time now) {
  say_goodbye(connection->second.address, connection->second.id, Cause::reset, why);
  transport_.statistics().lost_peers.add();
  close(connection, Severity::warning, fmt::format("is lost: {}", why), now);
}

void Connections::close(Iterator connection, Severity severity, std::string_view what, Time now) {
  const PeerId peer = connection->first;
  const std::size_t endpoint = connection->second.address.endpoint;
  log_.write(severity, fmt::format("{} {}", connection->second.name, what), now);
  if (!binds(endpoint)) calls_[endpoint] = {.redial = now};
  connections_.erase(connection);
  transport_.statistics().peers.set(connections_.size());
  listener_.closed(peer);
}

void Connections::disconnected(std::size_t endpoint, Time now) {
  // The greeting may have gone to a binder that was just leaving. Its successor need not wait a whole
  // timeout.
  if (Call& call = calls_[endpoint]; call.id != 0)
    call.redial = std::min(call.redial, now + milliseconds(100));
  for (auto& [peer, connection] : connections_)
    connection.unreachable |= connection.address.endpoint == endpoint;
}

Time Connections::act(Time now) {
  Time next = never;
  for (auto following = connections_.begin(); following != connections_.end();) {
    const auto entry = following++;
    Connection& connection = entry->second;
    if (connection.unreachable && connection.quiet) {
      give_up(entry, "it is unreachable", now);
    } else if (now >= connection.heard + timeout_) {
      give_up(entry, fmt::format("silence for {} ms", greeting_.timeout_ms), now);
    } else {
      if (now >= connection.spoke + connection.heartbeat) send(entry->first, MessageKind::heartbeat, {}, now);
      connection.quiet = connection.unreachable;
      next = std::min({next, connection.heard + timeout_,
                       connection.unreachable ? now : connection.spoke + connection.heartbeat});
    }
  }
  for (std::size_t endpoint = 0; endpoint < calls_.size(); ++endpoint) {
    Call& call = calls_[endpoint];
    if (now >= call.redial) {
      call = {.id = random_id(), .redial = now + timeout_};
      transport_.reopen(endpoint);
      transmit({endpoint}, call.id, MessageKind::greeting, std::array{bytes_of(greeting_)});
    }
    next = std::min(next, call.redial);
  }
  return next;
}

void Connections::leave() {
  for (const auto& [peer, connection] : connections_) {
    say_goodbye(connection.address, connection.id, Cause::leaving, "");
  }
}

void Connections::send(PeerId peer, MessageKind kind, std::span<const ByteView> body, Time now) {
  Connection& connection = connections_.at(peer);
  connection.spoke = now;
  if (!connection.unreachable)
    connection.unreachable = !transmit(connection.address, connection.id, kind, body);
}

std::string_view Connections::name(PeerId peer) const {
  const auto connection = connections_.find(peer);
  return connection == connections_.end() ? std::string_view("a sender that has gone")
                                          : connection->second.name;
}

void Connections::say_goodbye(const Address& to, std::uint64_t id, Cause cause, std::string_view why) {
  transmit(to, id, MessageKind::goodbye, std::array{bytes_of(cause), text_bytes(why)});
}

bool Connections::transmit(const Address& to, std::uint64_t id, MessageKind kind,
                           std::span<const ByteView> body) {
  const MessageHeader header{.kind = kind, .connection = id};
  pieces_.assign(1, bytes_of(header));
  pieces_.insert(pieces_.end(), body.begin(), body.end());
  return transport_.send(to, pieces_);
}

}  // namespace mdctrig::link
