// Makes the viewer's calls to the server, in order, on a thread of its own. No method waits for one.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "clients/cpp/connection.h"

namespace carom::viewer {

class CallQueue {
 public:
  // The most calls that may wait. One more is refused, with a notice.
  static constexpr std::size_t kMaxWaiting = 64;

  using Call = std::function<void(const client::Connection&)>;

  CallQueue(const client::Endpoint& server, bool lists_sessions);
  CallQueue(const CallQueue&) = delete;
  CallQueue& operator=(const CallQueue&) = delete;
  // Cancels the call under way, and drops those that wait.
  ~CallQueue();

  // A call replaces a waiting one with the same `topic`, unless that is empty: only the last position of a
  // slider matters.
  void Post(Call call, const std::string& topic = "");
  void Apply(const std::string& session, v1::Command command, const std::string& topic = "");

  // Finds out whether the server takes commands for the session from this viewer, which is assumed until
  // then.
  void CheckRights(const std::string& session);
  [[nodiscard]] bool MayCommand(const std::string& session) const;

  void SetToken(const std::string& token) { connection_.SetToken(token); }
  // Whether to ask for the sessions once a second.
  void SetListing(bool lists_sessions) { lists_sessions_ = lists_sessions; }

  // The server's sessions, as of about a second ago. Empty unless it is listing them.
  [[nodiscard]] std::vector<v1::SessionInfo> sessions() const;
  // How long the latest ListSessions call took, if it succeeded.
  [[nodiscard]] std::optional<std::chrono::duration<double>> round_trip() const;
  // Why a call failed in the last few seconds, or empty.
  [[nodiscard]] std::string notice() const;
  void Notify(const std::string& notice);

 private:
  using Clock = std::chrono::steady_clock;

  struct Waiting {
    Call call;
    std::string topic;
  };

  void Run(const std::stop_token& stop);
  void Make(const Call& call);
  void RefreshSessions();

  std::atomic<bool> lists_sessions_;
  std::stop_source stop_calls_;
  client::Connection connection_;
  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Waiting> waiting_;
  std::vector<v1::SessionInfo> sessions_;
  std::optional<std::chrono::duration<double>> round_trip_;
  std::string denied_session_;
  std::string notice_;
  Clock::time_point notice_time_;
  std::jthread thread_;
};

}  // namespace carom::viewer
