// A WebSocket client that shares no code with the server's, and can break the rules.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "carom/v1/socket.pb.h"
#include "tests/end_to_end/server/raw_call.h"

namespace carom::test {

class WebSocket {
 public:
  enum Opcode : std::uint8_t { kText = 1, kBinary = 2, kClose = 8, kPing = 9, kPong = 10 };

  // `headers` are lines that each end in CRLF. Without them, Host is the address.
  explicit WebSocket(const std::string& address, const std::string& headers = "");
  ~WebSocket();

  // The answer to the handshake, with its body if that was a refusal.
  [[nodiscard]] const std::string& greeting() const { return greeting_; }
  // Why the server closed it, if it said.
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

  void SendFrame(const std::string& bytes, Opcode opcode = kBinary);
  // Takes a ClientEnvelope in protobuf's text format.
  void Send(const std::string& envelope);
  // These two take requests in that format.
  std::uint32_t Begin(const std::string& method, const std::string& token, const std::string& request,
                      bool end = false);
  void Write(std::uint32_t call, const std::string& request);

  // Each gives nothing once the socket has closed, and throws if it stays silent.
  std::optional<v1::ServerEnvelope> Read();
  // Skips what comes for other calls.
  std::optional<v1::ServerEnvelope> Read(std::uint32_t call);
  // Reads on to the end of the call.
  grpc::Status Finish(std::uint32_t call);
  // Reads on to the end of the socket.
  void AwaitClosing();

  // As the function of this name does over gRPC.
  Reply Ask(const std::string& method, const std::string& token, const std::string& request = "");

 private:
  std::optional<std::string> Take(std::size_t bytes);

  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::string greeting_;
  std::string complaint_;
};

}  // namespace carom::test
