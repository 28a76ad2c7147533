// Makes, keeps and remakes the link to one server. It includes gRPC, so no public header includes it.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/support/sync_stream.h>

#include <mutex>

#include "clients/cpp/connection.h"
#include "clients/cpp/credentials.h"

namespace carom::client {

// Safe on any thread.
class Channel {
 public:
  using Clock = std::chrono::steady_clock;
  using Link = std::shared_ptr<grpc::Channel>;
  using Attempt = std::function<grpc::Status(const Link&, grpc::ClientContext&)>;

  Channel(const Endpoint& endpoint, const ConnectionOptions& options);

  // With a socket of its own, which it opens at its first call.
  [[nodiscard]] Link NewLink() const;
  // Adds the token, if there is one. Only a call that is made on a link directly needs this.
  void Authorize(grpc::ClientContext& context) const;

  // Later calls get a new link. Those under way keep theirs.
  void AbandonLink() {
    const std::scoped_lock lock(mutex_);
    link_.reset();
  }

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] Clock::time_point Deadline() const { return Clock::now() + options_.deadline; }

  void CallOnce(const Attempt& attempt, std::optional<Clock::time_point> deadline,
                const std::stop_token& stop = {}) {
    Run(Connect(deadline, stop), attempt, deadline, stop);
  }

  // Repeats the attempt if its connection breaks, for as long as `may_repeat` holds.
  void Call(const Attempt& attempt, const std::stop_token& stop = {},
            const std::function<bool()>& may_repeat = {});

  template <typename Stub, typename Request, typename Response>
  Response Unary(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                 const Request& request) {
    CheckSize(request);
    Response response;
    Call([&](const Link& link, grpc::ClientContext& context) {
      return (Stub(link).*method)(&context, request, &response);
    });
    return response;
  }

  // The attempt holds on to its arguments.
  template <typename Stub, typename Request, typename Response, typename OnResponse>
  static Attempt Reading(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                                       const Request&),
                         const Request& request, const OnResponse& on_response) {
    return [method, &request, &on_response](const Link& link, grpc::ClientContext& context) {
      Stub stub(link);
      const auto reader = (stub.*method)(&context, request);
      for (Response response; reader->Read(&response);) on_response(response);
      return reader->Finish();
    };
  }

  // Repeated only until the first response, as the caller cannot take one back.
  template <typename Method, typename Request, typename OnResponse>
  void ReadOnce(Method method, const Request& request, const OnResponse& on_response,
                const std::stop_token& stop = {}) {
    bool started = false;
    const auto pass_on = [&](const auto& response) {
      started = true;
      on_response(response);
    };
    Call(Reading(method, request, pass_on), stop, [&] { return !started; });
  }

 private:
  static void CheckSize(const google::protobuf::Message& request);
  void ThrowIfStopped(const std::stop_token& stop) const;
  Link LinkWorthTrying();
  Link Connect(std::optional<Clock::time_point> deadline, const std::stop_token& stop);
  void Run(const Link& link, const Attempt& attempt, std::optional<Clock::time_point> deadline,
           const std::stop_token& stop) const;

  const std::string address_;
  const bool loopback_;
  const Credentials credentials_;
  const ConnectionOptions options_;
  std::mutex mutex_;
  Link link_;
};

}  // namespace carom::client
