#include "http_server.hpp"

// Boost 1.74's Asio uses std::exchange without including it.
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <list>
#include <thread>

#include "log.hpp"
#include "mdctrig/io/error.hpp"
#include "process.hpp"

namespace mdctrig::daemon {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

tcp::acceptor listen_on(asio::io_context& context, const link::HostAndPort& address, std::uint16_t port) {
  try {
    return {context, tcp::resolver(context).resolve(address.host, std::to_string(port)).begin()->endpoint()};
  } catch (const boost::system::system_error& error) {
    throw Error("cannot serve metrics on {}: {}", address.text(), error.code().message());
  }
}

struct Connection {
  tcp::socket socket;
  boost::beast::flat_buffer buffer;
  http::request<http::empty_body> request;  ///< The parser refuses a body, and a header past 8 kB.
  http::response<http::string_body> response;
};

}  // namespace

class HttpServer::State {
 public:
  State(const link::HostAndPort& address, Handler handler)
      : handler_(std::move(handler)),
        acceptor_(listen_on(context_, address, address.port)),
        address_{address.host, acceptor_.local_endpoint().port()} {
    accept();
    thread_ = std::jthread([this] {
      name_thread("mdctrigd-http");
      lower_thread_priority();
      context_.run();
    });
  }
  ~State() { context_.stop(); }

  const link::HostAndPort& address() const { return address_; }

 private:
  using Handle = std::shared_ptr<Connection>;

  void accept() {
    acceptor_.async_accept([this](const error_code& error, tcp::socket socket) {
      if (error) {  // After an error, such as running out of descriptors, accepting again at once would spin.
        retry_timer_.expires_after(std::chrono::milliseconds(100));
        return retry_timer_.async_wait([this](const error_code&) { accept(); });
      }
      if (connections_.size() == max_connections) close(connections_.front());
      read(connections_.emplace_back(std::make_shared<Connection>(Connection{std::move(socket)})));
      accept();
    });
  }

  void read(const Handle& connection) {
    connection->request = {};
    http::async_read(connection->socket, connection->buffer, connection->request,
                     [this, connection](const error_code& error, std::size_t /*bytes*/) {
                       error ? close(connection) : answer(connection);
                     });
  }

  void answer(const Handle& connection) {
    try {
      connection->response = response_to(connection->request);
    } catch (const std::exception& error) {
      log(Level::error, fmt::format("cannot answer an HTTP request: {}", error.what()));
      return close(connection);
    }
    http::async_write(connection->socket, connection->response,
                      [this, connection](const error_code& error, std::size_t /*bytes*/) {
                        error || connection->response.need_eof() ? close(connection) : read(connection);
                      });
  }

  http::response<http::string_body> response_to(const http::request<http::empty_body>& request) const {
    const std::string_view target(request.target().data(), request.target().size());
    http::response<http::string_body> response(http::status::ok, request.version());
    if (request.method() != http::verb::get && request.method() != http::verb::head) {
      response.result(http::status::method_not_allowed);
    } else if (std::optional<Page> page = handler_(target.substr(0, target.find('?')))) {
      response.set(http::field::content_type, page->content_type);
      response.body() = std::move(page->body);
    } else {
      response.result(http::status::not_found);
    }
    response.keep_alive(request.keep_alive());
    response.prepare_payload();
    if (request.method() == http::verb::head) response.body().clear();
    return response;
  }

  void close(const Handle& connection) {
    error_code already_closed;
    connection->socket.close(already_closed);  // NOLINT(bugprone-unused-return-value): it is that error again
    connections_.remove(connection);
  }

  Handler handler_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_;
  link::HostAndPort address_;
  asio::steady_timer retry_timer_{context_};
  std::list<Handle> connections_;  ///< Oldest first.
  std::jthread thread_;
};

HttpServer::HttpServer(const link::HostAndPort& address, Handler handler)
    : state_(std::make_unique<State>(address, std::move(handler))) {}
HttpServer::~HttpServer() = default;

void HttpServer::check(const link::HostAndPort& address) {
  asio::io_context context;
  listen_on(context, address, 0);
}

const link::HostAndPort& HttpServer::address() const { return state_->address(); }

}  // namespace mdctrig::daemon
