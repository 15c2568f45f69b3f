// Private to sockets.cpp.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "mdctrig/link/zmq_support.hpp"

namespace mdctrig::link {

/// Answers ZeroMQ's question whether a CURVE client may connect (ZAP, RFC 27).
class ZapHandler {
 public:
  ZapHandler(zmq::context_t& context, const Epoll& epoll, std::vector<std::string> allowed_keys)
      : socket_(context, zmq::socket_type::rep), allowed_keys_(std::move(allowed_keys)) {
    socket_.set(zmq::sockopt::linger, 0);
    socket_.bind("inproc://zeromq.zap.01");
    epoll.watch(socket_, readable_);
  }

  void answer() {
    if (!std::exchange(readable_, false)) return;
    for (zmq::message_t part; receive(socket_, part);) {
      std::vector<std::string> request{part.to_string()};
      while (part.more() && receive(socket_, part)) request.push_back(part.to_string());
      const bool allowed = request.size() == 7 && request[5] == "CURVE" && allows(request[6]);
      for (const std::string& field :
           {request[0], request.at(1), std::string(allowed ? "200" : "400"), {}, {}}) {
        send_part(socket_, zmq::buffer(field), true);
      }
      send_part(socket_, zmq::const_buffer(), false);
    }
  }

 private:
  bool allows(std::string_view key) const {
    std::array<char, 41> text{};
    return key.size() == 32 &&
           zmq_z85_encode(text.data(), reinterpret_cast<const std::uint8_t*>(key.data()), key.size()) !=
               nullptr &&
           std::ranges::contains(allowed_keys_, text.data());
  }

  zmq::socket_t socket_;
  std::vector<std::string> allowed_keys_;
  bool readable_ = false;
};

}  // namespace mdctrig::link
