#include "clients/viewer/source/call_queue.h"

#include <algorithm>

#include "clients/viewer/model/status_message.h"

namespace carom::viewer {
namespace {

using namespace std::chrono_literals;

constexpr auto kCallDeadline = 5s;  // A click that lands any later would only surprise.
constexpr auto kListInterval = 1s;
constexpr auto kFailureNoticeTime = 6s;

}  // namespace

CallQueue::CallQueue(const client::Endpoint& server, bool lists_sessions)
    : lists_sessions_(lists_sessions),
      connection_(server, {.deadline = kCallDeadline, .stop = stop_calls_.get_token()}),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

CallQueue::~CallQueue() {
  thread_.request_stop();
  stop_calls_.request_stop();
}

void CallQueue::Post(Call call, const std::string& topic) {
  const std::lock_guard lock(mutex_);
  if (!topic.empty()) std::erase_if(waiting_, [&](const Waiting& other) { return other.topic == topic; });
  if (waiting_.size() == kMaxWaiting) {
    notice_ = "Too many commands are waiting for the server.";
    notice_time_ = Clock::now();
    return;
  }
  waiting_.push_back({std::move(call), topic});
  wake_.notify_one();
}

void CallQueue::Apply(const std::string& session, v1::Command command, const std::string& topic) {
  Post([session,
        command = std::move(command)](const client::Connection& server) { server.Apply(session, command); },
       topic);
}

// Only the server knows what a token is good for. An empty batch changes nothing.
void CallQueue::CheckRights(const std::string& session) {
  const auto ask = [this, session](const client::Connection& server) {
    v1::ApplyRequest nothing;
    nothing.set_session(session);
    try {
      server.Apply(nothing);
    } catch (const client::Error& error) {
      const std::lock_guard lock(mutex_);
      if (error.code() == client::StatusCode::kPermissionDenied) denied_session_ = session;
    }
  };
  Post(ask, "rights");
}

bool CallQueue::MayCommand(const std::string& session) const {
  const std::lock_guard lock(mutex_);
  return session != denied_session_;
}

std::vector<v1::SessionInfo> CallQueue::sessions() const {
  const std::lock_guard lock(mutex_);
  return sessions_;
}

std::optional<std::chrono::duration<double>> CallQueue::round_trip() const {
  const std::lock_guard lock(mutex_);
  return round_trip_;
}

std::string CallQueue::notice() const {
  const std::lock_guard lock(mutex_);
  return Clock::now() - notice_time_ < kFailureNoticeTime ? notice_ : "";
}

void CallQueue::Notify(const std::string& notice) {
  const std::lock_guard lock(mutex_);
  notice_ = notice;
  notice_time_ = Clock::now();
}

void CallQueue::Run(const std::stop_token& stop) {
  Clock::time_point next_list = Clock::now();
  while (!stop.stop_requested()) {
    if (Clock::now() >= next_list) {
      if (lists_sessions_) RefreshSessions();
      next_list = Clock::now() + kListInterval;
    }
    std::unique_lock lock(mutex_);
    if (!wake_.wait_until(lock, stop, next_list, [&] { return !waiting_.empty(); })) continue;
    const Call call = std::move(waiting_.front().call);
    waiting_.pop_front();
    lock.unlock();
    Make(call);
  }
}

void CallQueue::Make(const Call& call) {
  try {
    call(connection_);
  } catch (const client::Error& error) {
    Notify(InPlainWords(error.what()));
  }
}

void CallQueue::RefreshSessions() {
  std::vector<v1::SessionInfo> sessions;
  std::optional<std::chrono::duration<double>> round_trip;
  try {
    const Clock::time_point start = Clock::now();
    sessions = connection_.ListSessions();
    round_trip = Clock::now() - start;
  } catch (const client::Error&) {
    sessions.clear();  // Nobody asked for the list, and the stream tells why the server is out of reach.
  }
  const std::lock_guard lock(mutex_);
  sessions_ = std::move(sessions);
  round_trip_ = round_trip;
}

}  // namespace carom::viewer
