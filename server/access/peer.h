// The far end of a connection.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

namespace carom::access {

// The port that a connection has come in by.
enum class Door : std::uint8_t { kGrpc, kHttp };

struct Peer {
  // `ip` is numeric, in either version. Anything else gives the unspecified address.
  Peer(const std::string& ip, std::uint16_t remote_port, Door entry = Door::kGrpc);

  // Who is behind the address: all of it for IPv4, and for IPv6 the /64 that one subscriber gets.
  [[nodiscard]] std::string Origin() const;

  auto operator<=>(const Peer&) const = default;

  std::array<std::uint8_t, 16> address{};  // IPv4 is mapped into IPv6.
  std::uint16_t port;
  Door door;
};

}  // namespace carom::access
