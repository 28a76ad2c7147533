#include "server/transport/grpc/health.h"

#include <chrono>
#include <functional>
#include <mutex>
#include <utility>

#include "standard/health.pb.h"

namespace carom::transport {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;
using server::OutboxPtr;

constexpr std::chrono::milliseconds kPollInterval{100};

server::Message MessageOf(HealthCheckResponse::ServingStatus status) {
  HealthCheckResponse response;
  response.set_status(status);
  return server::Message(response);
}

// Receives the one request of a call, and passes on the service that it names.
class ServiceName : public server::Receiver {
 public:
  explicit ServiceName(std::function<void(const std::string&)> on_service)
      : on_service_(std::move(on_service)) {}

  bool Receive(std::string_view bytes) override {
    // Unlike Carom's own requests, this one may have fields that a later version of the standard adds.
    HealthCheckRequest request;
    if (!request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
      throw StatusError(Code::kInvalidArgument, "the request is not a grpc.health.v1.HealthCheckRequest");
    on_service_(request.service());
    return false;
  }
  void End() override { server::RefuseNoRequest(); }

 private:
  std::function<void(const std::string&)> on_service_;
};

}  // namespace

// Safe on any thread.
class HealthService::Watchers : public std::enable_shared_from_this<Watchers> {
 public:
  Watchers(const server::Monitor& monitor, server::Clock& clock, std::set<std::string> services)
      : monitor_(monitor), clock_(clock), services_(std::move(services)) {}

  [[nodiscard]] HealthCheckResponse::ServingStatus StatusOf(const std::string& service) const {
    if (!service.empty() && !services_.contains(service)) return HealthCheckResponse::SERVICE_UNKNOWN;
    return monitor_.is_healthy() ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING;
  }

  void Add(const std::string& service, const OutboxPtr& caller) {
    const std::lock_guard lock(mutex_);
    const HealthCheckResponse::ServingStatus status = StatusOf(service);
    Notify(watchers_.emplace_back(Watcher{caller}), status);
    if (!std::exchange(is_polling_, true)) PollLater();
  }

  void Stop() {
    const std::lock_guard lock(mutex_);
    for (Watcher& watcher : watchers_) {
      Notify(watcher, HealthCheckResponse::NOT_SERVING);
      watcher.caller->Close({Code::kUnavailable, "the server is stopping"});
    }
    watchers_.clear();
  }

 private:
  struct Watcher {
    OutboxPtr caller;
    HealthCheckResponse::ServingStatus sent = HealthCheckResponse::UNKNOWN;
  };

  // A watcher that does not read misses the changes in between. No service appears later.
  static void Notify(Watcher& watcher, HealthCheckResponse::ServingStatus status) {
    if (watcher.sent == status || watcher.sent == HealthCheckResponse::SERVICE_UNKNOWN ||
        !watcher.caller->HasRoom(2))
      return;
    watcher.sent = status;
    watcher.caller->Send({1, [status](std::size_t) { return MessageOf(status); }});
  }

  void PollLater() {
    clock_.CallAfter(kPollInterval, [weak = weak_from_this()] {
      if (const std::shared_ptr<Watchers> self = weak.lock()) self->Poll();
    });
  }

  void Poll() {
    const std::lock_guard lock(mutex_);
    std::erase_if(watchers_, [](const Watcher& watcher) { return !watcher.caller->is_open(); });
    const HealthCheckResponse::ServingStatus status = StatusOf("");
    for (Watcher& watcher : watchers_) Notify(watcher, status);
    is_polling_ = !watchers_.empty();
    if (is_polling_) PollLater();
  }

  const server::Monitor& monitor_;
  server::Clock& clock_;
  const std::set<std::string> services_;
  std::mutex mutex_;
  std::vector<Watcher> watchers_;
  bool is_polling_ = false;
};

HealthService::HealthService(const server::Monitor& monitor, server::Clock& clock,
                             std::set<std::string> services)
    : watchers_(std::make_shared<Watchers>(monitor, clock, std::move(services))) {
  const auto check = [this](const server::CallPermitPtr&, const OutboxPtr& caller) {
    return std::make_shared<ServiceName>([this, caller](const std::string& service) {
      const HealthCheckResponse::ServingStatus status = watchers_->StatusOf(service);
      if (status == HealthCheckResponse::SERVICE_UNKNOWN)
        throw StatusError(Code::kNotFound, "this server has no service " + Quote(service));
      caller->Reply(MessageOf(status));
    });
  };
  const auto watch = [this](const server::CallPermitPtr&, const OutboxPtr& caller) {
    return std::make_shared<ServiceName>(
        [this, caller](const std::string& service) { watchers_->Add(service, caller); });
  };
  const std::string prefix = std::string(kHealthService) + "/";
  methods_ = {{prefix + "Check", {check}, {.least_role = std::nullopt}},
              // A client that balances its own load keeps a Watch open, and many clients may share a proxy.
              {prefix + "Watch",
               {watch},
               {.least_role = std::nullopt, .anonymous_calls = {.of_client = 1024, .in_all = 4096}}}};
}

void HealthService::Stop() { watchers_->Stop(); }

}  // namespace carom::transport
