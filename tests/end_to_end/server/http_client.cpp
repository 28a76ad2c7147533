#include "tests/end_to_end/server/http_client.h"

#include <boost/asio/ip/tcp.hpp>
#include <sstream>

#include "tests/support/wait.h"

namespace carom::test {

std::string HttpExchange(const std::string& address, const std::string& request) {
  const std::size_t colon = address.rfind(':');
  boost::asio::ip::tcp::iostream stream(address.substr(0, colon), address.substr(colon + 1));
  stream.expires_after(kPatience);
  stream << request << std::flush;
  std::ostringstream response;
  response << stream.rdbuf();
  return response.str();
}

std::string HttpGet(const std::string& address, const std::string& path) {
  return HttpExchange(address, "GET " + path + " HTTP/1.1\r\nHost: " + address + "\r\n\r\n");
}

}  // namespace carom::test
