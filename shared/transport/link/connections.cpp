#include "mdctrig/link/connections.hpp"

#include <fmt/format.h>
#include <sys/random.h>

#include <algorithm>
#include <system_error>

#include "mdctrig/link/host.hpp"

namespace mdctrig::link {

using std::chrono::milliseconds;

namespace {

struct RoleInfo {
  std::string_view name;
  Role partner;
};

constexpr std::array<RoleInfo, 4> roles{{{"sender", Role::receiver},
                                         {"receiver", Role::sender},
                                         {"tap", Role::tap_reader},
                                         {"tap reader", Role::tap}}};

bool is_known(Role role) { return role >= Role::sender && role <= Role::tap_reader; }
const RoleInfo& info(Role role) { return roles.at(static_cast<std::size_t>(role) - 1); }

}  // namespace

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
                .frame_version = options.frame_version,
                .timeout_ms = static_cast<std::uint32_t>(timeout_ / milliseconds(1)),
                .chamber = options.chamber,
                .max_frame_bytes = max_frame_bytes},
      attempts_(transport.endpoints().size()) {
  for (std::size_t endpoint = 0; endpoint < attempts_.size(); ++endpoint) {
    if (binds(endpoint)) attempts_[endpoint].retry_at = never;
  }
}

void Connections::take_message(const Address& from, const SharedBytes& shared, Time now) {
  ByteView message = shared.bytes;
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
    return take_unconnected(from, *header, message, now);
  }

  connection->second.last_received = now;
  connection->second.quiet = false;
  if (header->kind == MessageKind::goodbye) return take_goodbye(connection, message, now);
  if (header->kind == MessageKind::heartbeat) return;
  const std::string_view breach =
      listener_.received(connection->first, header->kind, {message, shared.owner}, now);
  if (!breach.empty()) give_up(connection, breach, now);
}

void Connections::take_unconnected(const Address& from, const MessageHeader& header, ByteView body,
                                   Time now) {
  if (binds(from.endpoint)) {
    if (header.kind == MessageKind::greeting) return take_greeting(from, header, body, now);
    if (header.kind != MessageKind::goodbye) {
      say_goodbye(from, header.connection, Cause::reset, "the connection was cut or given up");
    }
    return;
  }
  ConnectAttempt& attempt = attempts_[from.endpoint];
  if (attempt.id == 0 || attempt.id != header.connection) return;
  if (header.kind == MessageKind::greeting) return take_greeting(from, header, body, now);
  if (header.kind == MessageKind::goodbye && take<Cause>(body) == Cause::refused) {
    // Senders before release 1.2 refuse a receiver that names any other frame version than their own.
    if (greeting_.role == Role::receiver && attempt.frame_version > 1) {
      attempt = {.retry_at = now, .falls_back = true};
      return;
    }
    attempt = {.retry_at = now + timeout_};
    transport_.mismatch(
        from.endpoint,
        fmt::format("{} refuses the link: {}", transport_.origin(from), printable(as_text(body))), now);
  }
}

void Connections::take_greeting(const Address& from, const MessageHeader& header, ByteView body, Time now) {
  const auto greeting = take<Greeting>(body);
  if (const std::string why = refusal_reason(header, greeting); !why.empty()) {
    say_goodbye(from, header.connection, Cause::refused, why);
    if (!binds(from.endpoint)) attempts_[from.endpoint] = {.retry_at = now + timeout_};
    return transport_.mismatch(from.endpoint, fmt::format("refused {}: {}", transport_.origin(from), why),
                               now);
  }

  const PeerId peer = ++last_peer_;
  const Duration shorter_timeout = std::min<Duration>(timeout_, milliseconds(greeting->timeout_ms));
  connections_[peer] = {
      .address = from,
      .id = header.connection,
      .name = fmt::format("{} {} ({})", info(greeting->role).name, peer, transport_.origin(from)),
      .heartbeat = std::max<Duration>(shorter_timeout / 4, milliseconds(10)),
      .last_received = now,
      .last_sent = now};
  attempts_[from.endpoint] = {.retry_at = never};
  if (binds(from.endpoint))
    send(peer, MessageKind::greeting,
         std::array{bytes_of(greeting_for(std::min(greeting_.frame_version, greeting->frame_version)))}, now);
  transport_.statistics().connections.add();
  transport_.statistics().peers.set(connections_.size());
  log_.write(Severity::info, fmt::format("{} connected", name(peer)), now);
  listener_.opened(peer, *greeting);
}

std::string Connections::refusal_reason(const MessageHeader& header,
                                        const std::optional<Greeting>& greeting) const {
  if (header.version != link_version) {
    return fmt::format("one end has link version {}, the other {}", header.version, link_version);
  }
  if (!greeting || !is_known(greeting->role) || greeting->frame_version == 0) {
    return "the greeting is malformed";
  }
  if (greeting->role != info(greeting_.role).partner &&
      std::max(greeting->role, greeting_.role) >= Role::tap) {
    return "only one end is a tap's: mdctrig tap reads a daemon's --tap, and nothing else does";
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
  // This check is last, so that a receiver which has fallen back to version 1 hears of any other cause.
  const auto [written, read] = greeting_.role == Role::receiver || greeting_.role == Role::tap_reader
                                   ? std::pair(greeting->frame_version, greeting_.frame_version)
                                   : std::pair(greeting_.frame_version, greeting->frame_version);
  if (written > read) {
    return fmt::format(
        "the sender writes frame version {}, and the receiver takes no later one than {}; upgrade the "
        "receiver, or change the daemon's --forward",
        written, read);
  }
  return {};
}

Greeting Connections::greeting_for(std::uint16_t frame_version) const {
  Greeting greeting = greeting_;
  greeting.frame_version = frame_version;
  return greeting;
}

void Connections::take_goodbye(Iterator connection, ByteView body, Time now) {
  const auto cause = take<Cause>(body);
  if (cause == Cause::leaving) return close(connection, Severity::info, "left", now);
  const std::size_t endpoint = connection->second.address.endpoint;
  transport_.statistics().lost_peers.add();
  close(connection, Severity::warning, fmt::format("ended the connection: {}", printable(as_text(body))),
        now);
  if (cause == Cause::refused && !binds(endpoint)) attempts_[endpoint].retry_at = now + timeout_;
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
  if (!binds(endpoint)) attempts_[endpoint] = {.retry_at = now};
  connections_.erase(connection);
  transport_.statistics().peers.set(connections_.size());
  listener_.closed(peer);
}

void Connections::disconnected(std::size_t endpoint, Time now) {
  // Our greeting may have gone to a peer that was exiting. Retry soon, so that its successor need not wait a
  // whole timeout.
  if (ConnectAttempt& attempt = attempts_[endpoint]; attempt.id != 0)
    attempt.retry_at = std::min(attempt.retry_at, now + milliseconds(100));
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
    } else if (now >= connection.last_received + timeout_) {
      transport_.hang_up(connection.address);
      give_up(entry, fmt::format("silence for {} ms", greeting_.timeout_ms), now);
    } else {
      if (now >= connection.last_sent + connection.heartbeat)
        send(entry->first, MessageKind::heartbeat, {}, now);
      connection.quiet = connection.unreachable;
      next = std::min({next, connection.last_received + timeout_,
                       connection.unreachable ? now : connection.last_sent + connection.heartbeat});
    }
  }
  for (std::size_t endpoint = 0; endpoint < attempts_.size(); ++endpoint) {
    ConnectAttempt& attempt = attempts_[endpoint];
    if (now >= attempt.retry_at) {
      attempt = {.id = random_id(),
                 .retry_at = now + timeout_,
                 .frame_version = attempt.falls_back ? std::uint16_t{1} : greeting_.frame_version};
      transport_.reopen(endpoint);
      transmit({endpoint}, attempt.id, MessageKind::greeting,
               std::array{bytes_of(greeting_for(attempt.frame_version))});
    }
    next = std::min(next, attempt.retry_at);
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
  connection.last_sent = now;
  if (!connection.unreachable)
    connection.unreachable = !transmit(connection.address, connection.id, kind, body);
}

void Connections::send_in_place(PeerId peer, MessageKind kind, std::span<std::byte> message,
                                std::shared_ptr<const void> owner, Time now) {
  assert(message.size() >= sizeof(MessageHeader));
  Connection& connection = connections_.at(peer);
  connection.last_sent = now;
  std::ranges::copy(bytes_of(MessageHeader{.kind = kind, .connection = connection.id}), message.begin());
  if (!connection.unreachable)
    connection.unreachable = !transport_.send_shared(connection.address, {message, std::move(owner)});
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
  pieces_.append_range(body);
  return transport_.send(to, pieces_);
}

}  // namespace mdctrig::link
