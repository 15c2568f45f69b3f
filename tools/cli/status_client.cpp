// Boost 1.74's Asio uses std::exchange without including it.
#include <utility>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include "mdctrig/io/error.hpp"
#include "status.hpp"

namespace mdctrig::cli {

std::string fetch_status(const link::HostAndPort& address) try {
  namespace asio = boost::asio;
  namespace http = boost::beast::http;
  using asio::ip::tcp;
  constexpr std::chrono::seconds patience(5);

  asio::io_context context;
  tcp::socket socket(context);
  boost::system::error_code result;
  const auto note = [&](const boost::system::error_code& error, const auto& /*detail*/) { result = error; };
  const auto finish = [&] {
    context.run_for(patience);
    if (!context.stopped()) result = asio::error::timed_out;
    if (result) throw boost::system::system_error(result);
    context.restart();
  };

  asio::async_connect(socket, tcp::resolver(context).resolve(address.host, std::to_string(address.port)),
                      note);
  finish();
  asio::write(socket, asio::buffer(fmt::format("GET /status HTTP/1.0\r\nHost: {}\r\n\r\n", address.text())));
  boost::beast::flat_buffer buffer;
  http::response<http::string_body> response;
  http::async_read(socket, buffer, response, note);
  finish();
  if (response.result() != http::status::ok)
    throw Error("{} has no status page: it is not a daemon of release 1.1 or later", address.text());
  return std::move(response.body());
} catch (const boost::system::system_error& error) {
  throw Error("no daemon answers at {} ({}); is it running, and is that its --metrics address?",
              address.text(), error.code().message());
}

}  // namespace mdctrig::cli
