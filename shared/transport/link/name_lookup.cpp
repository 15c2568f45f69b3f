#include "mdctrig/link/name_lookup.hpp"

#include <fmt/format.h>
#include <netdb.h>

#include <array>
#include <thread>

namespace mdctrig::link {
namespace {

/// The host in tcp://[SOURCE;]HOST:PORT, with the brackets of an IPv6 address.
std::string_view host_of(std::string_view address) {
  address = address.substr(0, address.rfind(':'));
  return address.substr(address.find_last_of("/;") + 1);
}

NameLookup::Result look_up(std::string address, int flags) {
  const std::string_view host = host_of(address);
  const bool ipv6 = host.starts_with('[') && host.ends_with(']');
  const std::string name(ipv6 ? host.substr(1, host.size() - 2) : host);
  const addrinfo hints{.ai_flags = flags, .ai_family = ipv6 ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  std::array<char, NI_MAXHOST> number{};
  int error = getaddrinfo(name.c_str(), nullptr, &hints, &found);
  if (error == 0) {
    error = getnameinfo(found->ai_addr, found->ai_addrlen, number.data(), number.size(), nullptr, 0,
                        NI_NUMERICHOST);
    freeaddrinfo(found);
  }
  if (error != 0)
    return {.failure = fmt::format("cannot look up the host {}: {}", name, gai_strerror(error))};
  return {address.replace(host.data() - address.data() + (ipv6 ? 1 : 0), name.size(), number.data())};
}

}  // namespace

bool NameLookup::is_needed(const Endpoint& endpoint) {
  return endpoint.side == Side::connect && endpoint.address.starts_with("tcp://") &&
         look_up(endpoint.address, AI_NUMERICHOST).address.empty();
}

void NameLookup::start() {
  if (result_.valid()) return;
  std::packaged_task<Result()> task([address = address_] { return look_up(address, 0); });
  result_ = task.get_future();
  std::thread([task = std::move(task), finished = finished_]() mutable {
    task();
    finished->signal();
  }).detach();
}

std::optional<NameLookup::Result> NameLookup::take_result() {
  if (!result_.valid() || result_.wait_for(Duration()) != std::future_status::ready) return std::nullopt;
  return result_.get();
}

}  // namespace mdctrig::link
