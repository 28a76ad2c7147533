// Makes the viewer's calls to the server, in order, on a thread of its own. No method waits for one.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "clients/cpp/connection.h"

namespace carom::viewer {

class Remote {
 public:
  // Calls that wait their turn. One more is refused, with a notice.
  static constexpr std::size_t kMaxWaiting = 64;

  using Call = std::function<void(const client::Connection&)>;

  explicit Remote(const std::string& address);
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;
  // Cancels the call under way, and drops those that wait.
  ~Remote();

  // A call replaces a waiting one with the same `topic`, unless that is empty: only the last position of a
  // slider matters.
  void Post(Call call, const std::string& topic = "");
  void Apply(const std::string& session, v1::Command command, const std::string& topic = "");

  // As of a second ago or so.
  [[nodiscard]] std::vector<v1::SessionInfo> sessions() const;
  // Why a call failed in the last few seconds, or empty.
  [[nodiscard]] std::string notice() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Waiting {
    Call call;
    std::string topic;
  };

  void Run(const std::stop_token& stop);
  void Make(const Call& call);
  void RefreshSessions();

  std::stop_source stop_calls_;
  client::Connection connection_;
  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Waiting> waiting_;
  std::vector<v1::SessionInfo> sessions_;
  std::string notice_;
  Clock::time_point notice_time_;
  std::jthread thread_;
};

}  // namespace carom::viewer
