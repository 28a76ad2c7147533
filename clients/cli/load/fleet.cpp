// One completion queue serves every stream. A thread for each, as the client library has, would spend more on
// waking up than the server does on the messages.
#include "clients/cli/load/fleet.h"

#include <absl/synchronization/mutex.h>

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "carom/v1/sessions.grpc.pb.h"
#include "carom/v1/streams.grpc.pb.h"
#include "clients/cpp/channel.h"

namespace carom::cli::load {
namespace {

// How soon a wait notices a stop request.
constexpr std::chrono::milliseconds kStopCheckInterval{50};

// The tag of an operation on the queue.
using Completion = std::function<void(bool ok)>;

class Stream;

// What the streams of a fleet share.
struct Loop {
  explicit Loop(const client::Endpoint& server) : channel(server, {}) {}

  Completion* Await(Completion& completion) {
    ++awaited;
    return &completion;
  }

  client::Channel channel;
  grpc::CompletionQueue queue;
  std::size_t awaited = 0;
  std::multimap<TimePoint, Stream*> wakes;
  bool closing = false;
};

std::string Describe(const grpc::Status& status) {
  return std::string(client::NameOf(static_cast<client::StatusCode>(status.error_code()))) + ": " +
         status.error_message();
}

class Stream : public Line {
 public:
  Stream(Client& client, Loop& loop)
      : client_(client), loop_(loop), stub_(loop.channel.NewLink()), unsent_(client.opening()) {
    loop_.channel.Authorize(context_);
    stream_ = stub_.AsyncFollow(&context_, &loop_.queue, loop_.Await(on_started_));
  }

  void Send(v1::FollowRequest request) override {
    if (unsent_) {
      request.set_credits(request.credits() + unsent_->credits());
      unsent_->MergeFrom(request);
    } else {
      unsent_ = std::move(request);
    }
    Write();
  }

  void Apply(const v1::ApplyRequest& request) override {
    std::erase_if(calls_, [](const Call& call) { return call.done; });
    if (!sessions_) sessions_.emplace(loop_.channel.NewLink());
    Call& call = calls_.emplace_back();
    call.on_done = [this, &call](bool) {
      call.done = true;
      if (!call.status.ok()) Fail("Apply failed with " + Describe(call.status));
    };
    loop_.channel.Authorize(call.context);
    call.reader = sessions_->AsyncApply(&call.context, request, &loop_.queue);
    call.reader->Finish(&call.response, &call.status, loop_.Await(call.on_done));
  }

  void WakeAt(TimePoint time) override { loop_.wakes.emplace(time, this); }

  void Wake(TimePoint now) {
    Guard([&] { client_.OnWake(now, *this); });
  }

  void Cancel() {
    ended_ = true;
    context_.TryCancel();
    for (Call& call : calls_) call.context.TryCancel();
  }

 private:
  struct Call {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<v1::ApplyResponse>> reader;
    v1::ApplyResponse response;
    grpc::Status status;
    Completion on_done;
    bool done = false;
  };

  void OnStarted(bool ok) {
    if (!ok) return Finish();
    writing_ = false;
    Write();
    stream_->Read(&incoming_, loop_.Await(on_read_));
  }

  void OnRead(bool ok) {
    if (!ok) return Finish();
    Guard([&] { client_.Receive(incoming_, Clock::now(), *this); });
    stream_->Read(&incoming_, loop_.Await(on_read_));
  }

  void Write() {
    if (writing_ || ended_ || !unsent_) return;
    writing_ = true;
    stream_->Write(*std::exchange(unsent_, std::nullopt), loop_.Await(on_written_));
  }

  // After a failed write the call is dead, and the read fails too.
  void OnWritten(bool ok) {
    writing_ = !ok;
    Write();
  }

  void Finish() {
    ended_ = true;
    stream_->Finish(&status_, loop_.Await(on_finished_));
  }

  void Guard(const auto& work) {
    if (ended_) return;
    try {
      work();
    } catch (const std::exception& error) {
      Fail(error.what());
    }
  }

  void Fail(const std::string& reason) {
    if (!loop_.closing) client_.Fail(reason);
    Cancel();
  }

  Client& client_;
  Loop& loop_;
  Completion on_started_ = [this](bool ok) { OnStarted(ok); };
  Completion on_read_ = [this](bool ok) { OnRead(ok); };
  Completion on_written_ = [this](bool ok) { OnWritten(ok); };
  Completion on_finished_ = [this](bool) { Fail("its stream ended with " + Describe(status_)); };

  v1::Streams::Stub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::FollowRequest, v1::Frame>> stream_;
  v1::Frame incoming_;
  std::optional<v1::FollowRequest> unsent_;
  bool writing_ = true;  // Starting the call counts as a write.
  bool ended_ = false;
  grpc::Status status_;

  std::optional<v1::Sessions::Stub> sessions_;
  std::list<Call> calls_;
};

}  // namespace

class Fleet::Parts {
 public:
  explicit Parts(const client::Endpoint& server) : loop_(server) {
    // Debian builds Abseil with its search for deadlocks on, which takes a tenth of the time here.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  }

  // No operation may begin on a queue that has been shut down, so they all run to their end first.
  ~Parts() {
    loop_.closing = true;
    for (Stream& stream : streams_) stream.Cancel();
    while (loop_.awaited > 0) Serve(Clock::now() + kStopCheckInterval);
    loop_.queue.Shutdown();
  }

  void Launch(Client& client) { streams_.emplace_back(client, loop_); }

  void RunUntil(TimePoint end, const std::stop_token& stop) {
    auto& wakes = loop_.wakes;
    for (TimePoint now = Clock::now(); now < end && !stop.stop_requested(); now = Clock::now()) {
      while (!wakes.empty() && wakes.begin()->first <= now) wakes.extract(wakes.begin()).mapped()->Wake(now);
      Serve(std::min({end, now + kStopCheckInterval, wakes.empty() ? end : wakes.begin()->first}));
    }
  }

 private:
  // Completes one operation, if one is ready by then.
  void Serve(TimePoint until) {
    void* tag = nullptr;
    bool ok = false;
    const auto deadline = std::chrono::system_clock::now() + (until - Clock::now());
    if (loop_.queue.AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) return;
    --loop_.awaited;
    (*static_cast<Completion*>(tag))(ok);
  }

  Loop loop_;
  std::list<Stream> streams_;
};

Fleet::Fleet(const client::Endpoint& server) : parts_(std::make_unique<Parts>(server)) {}
Fleet::~Fleet() = default;

void Fleet::Launch(Client& client) { parts_->Launch(client); }

void Fleet::RunUntil(TimePoint end, const std::stop_token& stop) { parts_->RunUntil(end, stop); }

}  // namespace carom::cli::load
