#include "server/main/address.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <charconv>
#include <stdexcept>

namespace carom {

using boost::asio::ip::tcp;

std::string Address::ToString() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

std::optional<Address> ParseAddress(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find(':') != std::string_view::npos) {
    return std::nullopt;
  }
  Address address{std::string(host)};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, address.port);
  if (host.empty() || error != std::errc() || stop != end) return std::nullopt;
  return address;
}

Address Resolve(const Address& address, std::string_view flag) try {
  boost::asio::io_context context;
  const auto found = tcp::resolver(context).resolve(address.host, std::to_string(address.port),
                                                    tcp::resolver::numeric_service);
  // For a name such as localhost, IPv4 is what the most clients can reach.
  const auto v4 = std::find_if(found.begin(), found.end(),
                               [](const auto& entry) { return entry.endpoint().address().is_v4(); });
  const tcp::endpoint endpoint = (v4 == found.end() ? found.begin() : v4)->endpoint();
  return {endpoint.address().to_string(), address.port};
} catch (const boost::system::system_error& error) {
  FailToListen(address, flag, error.code().message());
}

void FailToListen(const Address& address, std::string_view flag, std::string_view cause) {
  throw std::runtime_error(fmt::format("cannot listen on {} ({}): {}", address.ToString(), flag, cause));
}

bool IsLoopback(const Address& address) { return boost::asio::ip::make_address(address.host).is_loopback(); }

bool IsWildcard(const Address& address) {
  return boost::asio::ip::make_address(address.host).is_unspecified();
}

}  // namespace carom
