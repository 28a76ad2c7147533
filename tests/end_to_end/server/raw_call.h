// Calls any method by its path, with any header and any messages.
#pragma once

#include <grpcpp/support/status.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace grpc {
class Channel;
}

namespace carom::test {

using Link = std::shared_ptr<grpc::Channel>;

// A connection of its own, which opens at the first call and closes with the last copy.
[[nodiscard]] Link NewLink(const std::string& address);

// The path of every method in the protocol's .proto files.
[[nodiscard]] std::vector<std::string> ProtocolMethods();

// A request of one of those methods, from protobuf's text format.
[[nodiscard]] std::string Encode(const std::string& method, const std::string& text);

// `method` is one of those paths. Destruction cancels the call.
class RawCall {
 public:
  // An empty token sends no header.
  RawCall(const Link& link, const std::string& method, const std::string& token,
          const std::string& scheme = "Bearer ");
  ~RawCall();

  // Takes protobuf's text format. Returns false once the call has ended.
  bool Write(const std::string& request);
  bool WriteBytes(const std::string& bytes);
  void WritesDone();
  // The next message's bytes, or nothing once the call has ended.
  std::optional<std::string> Read();
  // Reads on to the end.
  grpc::Status Finish();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

struct Reply {
  [[nodiscard]] grpc::StatusCode code() const { return status.error_code(); }

  grpc::Status status;  // OK if a message came, even if more would have followed.
  std::string bytes;
};

// Sends one request, and takes the first reply.
Reply Ask(const Link& link, const std::string& method, const std::string& token,
          const std::string& request = "");

inline const std::string kSessions = "/carom.v1.Sessions/";
inline const std::string kMeshes = "/carom.v1.Meshes/";
inline const std::string kAssets = "/carom.v1.Assets/";
inline const std::string kStreams = "/carom.v1.Streams/";
inline const std::string kLobby = "/carom.v1.Lobby/";

}  // namespace carom::test
