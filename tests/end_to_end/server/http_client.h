// Talks to the HTTP port byte for byte, so that a test can also send what no client would.
#pragma once

#include <string>

namespace carom::test {

// Both return everything that the server sends before it closes the connection.
std::string HttpExchange(const std::string& address, const std::string& request);
std::string HttpGet(const std::string& address, const std::string& path);

}  // namespace carom::test
