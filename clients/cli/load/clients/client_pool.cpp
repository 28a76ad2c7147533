// One completion queue serves every stream. A thread for each, as the client library has, would spend more on
// waking up than the server does on the messages.
#include "clients/cli/load/clients/client_pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <utility>

#include "clients/cli/load/clients/stream.h"
#include "clients/cpp/stream/reconnection.h"

namespace carom::cli::load {
namespace {

// How often each stream is checked for a silence, or for the end of its back-off.
constexpr std::chrono::milliseconds kWatchInterval{25};
// With very many streams it is this long for each, up to the second number, or the checks would be a load
// too.
constexpr std::chrono::microseconds kWatchIntervalPerStream{100};
constexpr std::chrono::milliseconds kLongestWatchInterval{200};
// A longer gap between two checks is this program's own delay, and no silence of the server's.
constexpr std::chrono::milliseconds kLongestWatchStep{250};
// Real clients try for ever. A run's sessions expire after this long without them.
constexpr std::chrono::seconds kGiveUpAfter{30};

client::StatusCode CodeOf(const grpc::Status& status) {
  return static_cast<client::StatusCode>(status.error_code());
}

// A server that is stopping cancels its calls.
bool IsTransient(const grpc::Status& status) {
  return client::IsTransient(CodeOf(status)) || status.error_code() == grpc::CANCELLED;
}

std::string Describe(const grpc::Status& status) {
  return fmt::format("{}: {}", client::NameOf(CodeOf(status)), status.error_message());
}

}  // namespace

class ClientTransport;

using Wakes = std::multimap<TimePoint, ClientTransport*>;

// One client's streams, one after another.
class ClientTransport : public Transport, private Stream::Listener {
 public:
  ClientTransport(Client& client, EventLoop& loop, Wakes& wakes)
      : client_(client), loop_(loop), wakes_(wakes) {
    Open();
  }

  void Send(v1::FollowRequest request) override { stream_->Send(std::move(request)); }
  void Apply(const v1::ApplyRequest& request) override { stream_->Apply(request); }

  void WakeAt(TimePoint time) override {
    ForgetWake();
    wake_ = wakes_.emplace(time, this);
  }

  void Wake(TimePoint now) {
    ForgetWake();
    Guard([&] { client_.OnWake(now, *this); });
  }

  // `step` is the time since the last call.
  void Watch(TimePoint now, Seconds step) {
    if (!client_.failure().empty()) return Close();
    if (!client_.is_live() && client_.has_been_live() && now - broke_at_ > kGiveUpAfter)
      return Fail(fmt::format("no frame came within {} s: {}", kGiveUpAfter.count(), client_.break_reason()));
    if (stream_->is_open()) {
      silence_ += step;
      if (!HasGoneSilent()) return;
      silence_timeout_ = std::min(2 * silence_timeout_, client::kMaxSilenceTimeout);
      Break(Client::Break::kSilence, "its stream went silent");
    } else if (stream_->is_drained() && now >= reopen_at_) {
      Open();
    }
  }

  void Close() {
    ForgetWake();
    stream_->Cancel();
  }

 private:
  void Open() {
    Stream::Listener& listener = *this;
    stream_.emplace(loop_, client_.FirstRequest(), listener);
    silence_ = {};
    frames_on_stream_ = 0;
  }

  void OnMessage(const v1::Frame& message) override {
    silence_ = {};
    Guard([&] { client_.Receive(message, Clock::now(), *this); });
    if (message.more()) return;
    backoff_ = client::kInitialBackoff;
    if (++frames_on_stream_ == client::kFramesToResetTimeout)
      silence_timeout_ = client::kInitialSilenceTimeout;
  }

  void OnEnd(const grpc::Status& status) override {
    const std::string reason = "its stream ended with " + Describe(status);
    // The broken stream may count against a quota until the server notices that it is gone.
    const bool over_quota = status.error_code() == grpc::RESOURCE_EXHAUSTED && client_.has_been_live();
    if (status.ok() || IsTransient(status) || over_quota)
      return Break(Client::Break::kLostConnection, reason);
    const bool was_lost = status.error_code() == grpc::NOT_FOUND && !client_.break_reason().empty();
    Fail(was_lost ? reason + " (only with --stored do the sessions outlast their server)" : reason);
  }

  void OnApplyFailed(const grpc::Status& status) override {
    const std::string reason = "Apply failed with " + Describe(status);
    if (IsTransient(status)) return Break(Client::Break::kLostConnection, reason);
    Fail(reason);
  }

  // A client that has never been live is not timed out: the first keyframe of a large session may take long.
  [[nodiscard]] bool HasGoneSilent() const {
    if (silence_ <= silence_timeout_ || !client_.has_been_live()) return false;
    const client::Pace pace = client_.pace();
    if (pace.paused && client_.is_live()) return false;
    return silence_ > silence_timeout_ + client::SilenceGrace(pace);
  }

  void Break(Client::Break kind, const std::string& reason) {
    Close();
    if (client_.is_live()) broke_at_ = Clock::now();
    client_.OnDisconnect(kind, reason);
    reopen_at_ = Clock::now() + backoff_;
    backoff_ = std::min(2 * backoff_, client::kMaxBackoff);
  }

  void Fail(const std::string& reason) {
    client_.Fail(reason);
    Close();
  }

  void Guard(const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      Fail(error.what());
    }
  }

  void ForgetWake() {
    if (wake_) wakes_.erase(*std::exchange(wake_, std::nullopt));
  }

  Client& client_;
  EventLoop& loop_;
  Wakes& wakes_;
  std::optional<Wakes::iterator> wake_;
  std::optional<Stream> stream_;
  std::uint64_t frames_on_stream_ = 0;
  Seconds silence_{};
  std::chrono::seconds silence_timeout_ = client::kInitialSilenceTimeout;
  std::chrono::milliseconds backoff_ = client::kInitialBackoff;
  TimePoint broke_at_;
  TimePoint reopen_at_;
};

class ClientPool::Impl {
 public:
  explicit Impl(const client::Endpoint& server) : loop_(server) {}

  // No operation may begin on a queue that has been shut down, so they all run to their end first.
  ~Impl() {
    for (ClientTransport& transport : transports_) transport.Close();
    while (loop_.awaited > 0) Serve(Clock::now() + kWatchInterval);
    loop_.queue.Shutdown();
  }

  void Launch(Client& client) { transports_.emplace_back(client, loop_, wakes_); }

  void RunUntil(TimePoint end, const std::stop_token& stop) {
    const auto interval = std::clamp<std::chrono::microseconds>(
        std::ssize(transports_) * kWatchIntervalPerStream, kWatchInterval, kLongestWatchInterval);
    for (TimePoint now = Clock::now(); now < end && !stop.stop_requested(); now = Clock::now()) {
      if (now >= watched_at_ + interval) Watch(now);
      while (!wakes_.empty() && wakes_.begin()->first <= now) wakes_.begin()->second->Wake(now);
      Serve(std::min({end, watched_at_ + interval, wakes_.empty() ? end : wakes_.begin()->first}));
    }
  }

 private:
  void Watch(TimePoint now) {
    const auto step = std::min<Seconds>(now - std::exchange(watched_at_, now), kLongestWatchStep);
    for (ClientTransport& transport : transports_) transport.Watch(now, step);
  }

  // Completes one operation, if one is ready by then.
  void Serve(TimePoint until) {
    void* tag = nullptr;
    bool ok = false;
    const auto deadline = std::chrono::system_clock::now() + (until - Clock::now());
    if (loop_.queue.AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) return;
    --loop_.awaited;
    (*static_cast<Completion*>(tag))(ok);
  }

  EventLoop loop_;
  Wakes wakes_;
  std::list<ClientTransport> transports_;
  TimePoint watched_at_ = Clock::now();
};

ClientPool::ClientPool(const client::Endpoint& server) : impl_(std::make_unique<Impl>(server)) {}
ClientPool::~ClientPool() = default;

void ClientPool::Launch(Client& client) { impl_->Launch(client); }

void ClientPool::RunUntil(TimePoint end, const std::stop_token& stop) { impl_->RunUntil(end, stop); }

}  // namespace carom::cli::load
