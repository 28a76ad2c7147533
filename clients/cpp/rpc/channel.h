// Makes, keeps and remakes the link to one server. It includes gRPC, so no public header includes it.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/support/sync_stream.h>

#include <atomic>
#include <mutex>

#include "clients/cpp/connection.h"
#include "clients/cpp/rpc/credentials.h"
#include "clients/cpp/rpc/retry_policy.h"

namespace carom::client {

// How one call is made.
struct CallOptions {
  Effect effect = Effect::kNone;
  std::string request_id;
  bool has_deadline = true;
  std::stop_token stop;
  // Prepares for another attempt, or returns false if the call cannot be repeated.
  std::function<bool()> may_repeat;
  // Runs before another attempt if the server lacks a mesh, as it does after a restart.
  std::function<void()> upload_meshes;
};

// Safe on any thread.
class Channel {
 public:
  using Clock = std::chrono::steady_clock;
  using Link = std::shared_ptr<grpc::Channel>;
  using Attempt = std::function<grpc::Status(const Link&, grpc::ClientContext&)>;

  Channel(const Endpoint& endpoint, const ConnectionOptions& options);

  // Makes a gRPC channel with a socket of its own, which opens at its first call.
  [[nodiscard]] Link NewLink() const;
  // Adds the token, if there is one. Only a call that is made on a link directly needs this.
  void Authorize(grpc::ClientContext& context) const;
  // See Connection::SetToken.
  void SetToken(const std::string& token);
  [[nodiscard]] std::string token() const;

  // Later calls get a new link. Those under way keep theirs.
  void AbandonLink() {
    const std::scoped_lock lock(mutex_);
    link_.reset();
  }

  [[nodiscard]] const std::string& address() const { return endpoint_.address; }

  // Makes one attempt only: for a stream, whose caller decides whether to reconnect.
  void CallOnce(const Attempt& attempt, const std::stop_token& stop) {
    Run(Connect(std::nullopt, stop), attempt, std::nullopt, stop);
  }

  // Waits for a server that has been lost, and repeats the attempt where that is harmless.
  void Call(const Attempt& attempt, const CallOptions& call = {});

  template <typename Stub, typename Request, typename Response>
  Response Unary(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                 const Request& request, const CallOptions& call = {}) {
    CheckSize(request);
    Response response;
    const auto attempt = [&](const Link& link, grpc::ClientContext& context) {
      return (Stub(link).*method)(&context, request, &response);
    };
    Call(attempt, call);
    return response;
  }

  // Makes an attempt that reads a server's stream. The attempt refers to `request` and `on_response`.
  template <typename Stub, typename Request, typename Response, typename OnResponse>
  static Attempt StreamReader(
      std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*, const Request&),
      const Request& request, const OnResponse& on_response) {
    return [method, &request, &on_response](const Link& link, grpc::ClientContext& context) {
      Stub stub(link);
      const auto reader = (stub.*method)(&context, request);
      for (Response response; reader->Read(&response);) on_response(response);
      return reader->Finish();
    };
  }

  // Reads a server's stream. The call is repeated only until the first response, which the caller must not
  // see twice.
  template <typename Method, typename Request, typename OnResponse>
  void ReadOnce(Method method, const Request& request, const OnResponse& on_response,
                const std::stop_token& stop = {}) {
    bool started = false;
    const auto pass_on = [&](const auto& response) {
      started = true;
      on_response(response);
    };
    Call(StreamReader(method, request, pass_on), {.stop = stop, .may_repeat = [&] { return !started; }});
  }

 private:
  static void CheckSize(const google::protobuf::Message& request);
  void ThrowIfStopped(const std::stop_token& stop) const;
  Link UsableLink();
  Link Connect(std::optional<Clock::time_point> deadline, const std::stop_token& stop);
  void Run(const Link& link, const Attempt& attempt, std::optional<Clock::time_point> deadline,
           const std::stop_token& stop);
  void CheckIdleLink(const Link& link, const std::stop_token& stop);

  const Endpoint endpoint_;  // Its token is only the first.
  const bool loopback_;
  const Credentials credentials_;
  const ConnectionOptions options_;
  mutable std::mutex mutex_;
  Link link_;
  std::string token_;
  // When the server was last known to be there. Zero: never.
  std::atomic<Clock::time_point> last_contact_;
};

}  // namespace carom::client
