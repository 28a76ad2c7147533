// Calls to one server.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "carom/v1/assets.pb.h"
#include "carom/v1/lobby.pb.h"
#include "carom/v1/meshes.pb.h"
#include "carom/v1/sessions.pb.h"
#include "carom/v1/streams.pb.h"
#include "clients/cpp/endpoint.h"
#include "clients/cpp/error.h"

namespace carom::client {

class Channel;

struct ConnectionOptions {
  // For each call with its retries. Step, Watch and Follow have none: they run until they end or are stopped.
  std::chrono::milliseconds deadline = std::chrono::minutes(2);
  // How long to wait for an address that does not answer. One that refuses fails at once.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(5);
  // How long a call waits for a server that this connection has reached before. It covers a restart.
  std::chrono::milliseconds retry_for = std::chrono::seconds(30);
  // A stop request here fails every call, present and future, with kCancelled.
  std::stop_token stop;
};

// Every call blocks, and throws Error if it fails: with kUnavailable and "no server at ADDRESS" if
// nothing listens there. Safe on any number of threads; copies share one socket.
//
// A call that loses the server, or meets a failing store, is repeated where that is harmless. Apply, Step and
// the calls that make a session or join one get a random request id if they have none, and keep it, so they
// take effect once. A change that fails has done nothing, unless its code is kUnknown or kCancelled.
class Connection {
 public:
  // Uploads the meshes and assets that a request names by hash. A server that restarts loses those that no
  // session uses yet, and the call then runs this and goes on.
  using Uploader = std::function<void()>;

  // Takes HOST:PORT, and throws with kInvalidArgument for anything else. It connects at the first call.
  // A loopback address never goes through a proxy.
  explicit Connection(const std::string& address = kDefaultAddress, const ConnectionOptions& options = {});
  explicit Connection(const Endpoint& endpoint, const ConnectionOptions& options = {});

  [[nodiscard]] const std::string& address() const;
  // Makes later calls, of every copy, open a new socket. Call it when a socket has gone silent, which gRPC is
  // slow to notice.
  void AbandonSocket() const;
  // Replaces the token, in every copy. Later calls use it, and each Follower and Player on this connection
  // sends it on its stream within a moment, which then goes on without a break. It must have the role, the
  // session and the subject of the one before. Throws with kInvalidArgument for text that cannot be a token.
  void SetToken(const std::string& token) const;
  [[nodiscard]] std::string token() const;

  // CreateSession and Apply first upload any meshes given as arrays, and send their hashes instead.
  v1::SessionInfo CreateSession(v1::CreateSessionRequest request, const Uploader& upload_again = {}) const;
  v1::ApplyResponse Apply(v1::ApplyRequest request, const Uploader& upload_again = {}) const;

  // As CreateSession, with the whole reply, which says whether the scene's clouds had room.
  v1::CreateSessionResponse Create(v1::CreateSessionRequest request, const Uploader& upload_again = {}) const;

  v1::SessionInfo CreateSession(const std::string& session, v1::Scene scene, bool paused = false) const;
  v1::ApplyResponse Apply(const std::string& session, v1::Command command) const;

  [[nodiscard]] std::vector<v1::SessionInfo> ListSessions(v1::ListSessionsRequest request = {}) const;
  [[nodiscard]] v1::GetSessionResponse GetSession(const std::string& session) const;
  void DeleteSession(const std::string& session) const;
  // Gives the sessions that there are, and then each that comes or goes, until `on_response` returns false or
  // a stop is requested. It is not repeated: a new call starts with the whole list again.
  void WatchSessions(const v1::WatchSessionsRequest& request,
                     const std::function<bool(const v1::WatchSessionsResponse&)>& on_response,
                     const std::stop_token& stop = {}) const;

  // Player and Follower take the ticket.
  [[nodiscard]] v1::Ticket Join(v1::JoinRequest request) const;
  [[nodiscard]] v1::Ticket JoinOrCreate(v1::JoinOrCreateRequest request,
                                        const Uploader& upload_again = {}) const;
  // If Leave throws, the place may still be held: for as long as a stream shows its key, and then for the
  // ticket's grace.
  void Leave(const v1::LeaveRequest& request) const;
  void Leave(const v1::Ticket& ticket) const;
  // Agrees to start without more players, or to play again. It needs SessionInfo.takes_ready.
  void Ready(const v1::Ticket& ticket) const;

  // Passes each response to `on_response`, and returns the last, whose `stop` says whether the ticks,
  // `until_event` or `until_rest` ended it. A stop request cancels the call, which then throws with
  // kCancelled. An exception from `on_response` cancels it too, and is passed on. A large `state` comes
  // in several responses. The call is repeated only until an event or a chunk of the state has come, and
  // events that are lost by that count as dropped.
  v1::StepResponse Step(v1::StepRequest request,
                        const std::function<void(const v1::StepResponse&)>& on_response = {},
                        const std::stop_token& stop = {}) const;
  v1::StepResponse Step(const std::string& session, std::uint64_t ticks) const;

  // The whole state in one message, or chunk by chunk.
  [[nodiscard]] v1::GetStateResponse GetState(const std::string& session) const;
  void GetState(const std::string& session,
                const std::function<void(const v1::GetStateResponse&)>& on_chunk) const;
  // The request may also ask for the colliders, the contacts and their forces.
  void GetState(const v1::GetStateRequest& request,
                const std::function<void(const v1::GetStateResponse&)>& on_chunk) const;

  // The answers of one request are all about the same tick.
  [[nodiscard]] v1::QueryResponse Query(const v1::QueryRequest& request) const;
  [[nodiscard]] v1::Answer Query(const std::string& session, v1::Query query) const;

  // The chunks add up to a snapshot file. If the call throws, those that came are of no use.
  void SaveSession(const std::string& session, const std::function<void(std::string_view)>& on_chunk,
                   const std::stop_token& stop = {}) const;
  // Sends the rest of `snapshot` a chunk at a time, in place of the request's `chunk`. It throws with
  // kDataLoss if the stream cannot be read, and is repeated only if the stream can seek.
  v1::SessionInfo RestoreSession(v1::RestoreSessionRequest request, std::istream& snapshot) const;
  v1::SessionInfo ForkSession(v1::ForkSessionRequest request) const;
  // Has the server run a stored session again from its checkpoint. A difference is no error: see
  // `differs_at`.
  [[nodiscard]] v1::VerifySessionResponse VerifySession(const std::string& session) const;

  // Reads the plain stream until `on_response` returns false or a stop is requested.
  void Watch(const v1::WatchRequest& request,
             const std::function<bool(const v1::WatchResponse&)>& on_response,
             const std::stop_token& stop = {}) const;

  // Reads the live stream, undecoded, until it ends or a stop is requested. `on_frame` returns how many
  // credits to give back. Follower does all of this for you.
  void Follow(const v1::FollowRequest& request,
              const std::function<std::uint32_t(const v1::Frame&)>& on_frame,
              const std::stop_token& stop = {}) const;
  // Reads the live stream, undecoded, while a second thread sends whatever `next_request` returns. That
  // function should wait until it has a request, return nothing once its token is stopped, and never throw.
  void Follow(const v1::FollowRequest& request, const std::function<void(const v1::Frame&)>& on_frame,
              const std::function<std::optional<v1::FollowRequest>(const std::stop_token&)>& next_request,
              const std::stop_token& stop) const;

  // Sends the mesh in chunks, unless the server holds it already.
  v1::MeshInfo UploadMesh(std::span<const double> vertices, std::span<const std::uint32_t> triangles) const;
  [[nodiscard]] std::optional<v1::MeshInfo> FindMesh(const std::string& hash) const;
  // Fills in the vertices and triangles, which are checked against the hash and for indices out of range.
  [[nodiscard]] v1::Mesh GetMesh(const std::string& hash, const std::stop_token& stop = {}) const;

  // As for meshes. An asset is the bytes of a file that a scene's looks name, such as a texture.
  v1::AssetInfo UploadAsset(std::string_view data) const;
  [[nodiscard]] std::optional<v1::AssetInfo> FindAsset(const std::string& hash) const;
  [[nodiscard]] std::string GetAsset(const std::string& hash, const std::stop_token& stop = {}) const;

 private:
  std::shared_ptr<Channel> channel_;
};

}  // namespace carom::client
