// The addresses that the server listens on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace carom {

struct Address {
  std::string host;  // Without brackets.
  std::uint16_t port = 0;

  [[nodiscard]] std::string ToString() const;
};

// Reads HOST:PORT, or [IPV6]:PORT.
[[nodiscard]] std::optional<Address> ParseAddress(std::string_view text);

// Returns the address with a numeric host, once it has proved free. Otherwise throws an error that names
// `flag` and the cause, which gRPC would not.
[[nodiscard]] Address ResolveFreeAddress(const Address& address, std::string_view flag);

// Takes a numeric host.
[[nodiscard]] bool IsLoopback(const Address& address);

}  // namespace carom
