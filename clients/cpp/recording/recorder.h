// Records a session's live stream to a file.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "clients/cpp/follower.h"

namespace carom::recording {

class GrowingFile;
class Writer;

// Frames wait this long at most before they are written, so this much is lost if the process is killed.
inline constexpr std::chrono::seconds kFlushInterval{1};

struct Totals {
  double seconds = 0;       // Simulated.
  std::uint64_t ticks = 0;  // The position of the latest frame.
  std::uint64_t frames = 0;
  std::uint64_t cuts = 0;    // Resets, restarts and breaks in the stream.
  std::uint64_t rounds = 0;  // Rounds that were seen to end.
  std::uint64_t events = 0;
  std::uint64_t events_dropped = 0;
  std::uint64_t event_gaps = 0;
  std::uint64_t meshes = 0;
  std::uint64_t bytes = 0;  // Bytes written to the file.
};

struct Progress {
  Totals totals;
  std::size_t lost_meshes = 0;  // Meshes and assets that the server no longer had. They will not be drawn.
  bool failed = false;          // Finish will say why.
};

// Works on threads of its own from the start, and reconnects as a Follower does. An older file stays as it is
// until the first keyframe has been written.
class Recorder {
 public:
  // Throws files::FileError if the file cannot be made. The options' `tap` is the recorder's to use.
  Recorder(client::Connection connection, const std::string& session, const std::filesystem::path& file,
           client::FollowOptions options);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  // Without Finish, the file is left as one that was cut off.
  ~Recorder();

  // Valid until Finish.
  [[nodiscard]] const client::Follower& follower() const { return follower_.value(); }
  [[nodiscard]] Progress progress() const;

  // Stops, and completes the file if it has a frame. Throws what ended the recording early, such as a
  // files::FileError for a full disk. The blocks before that can still be read.
  void Finish();

 private:
  void OnMessage(const v1::Frame& message);
  void FetchMeshes(const v1::Frame& message);
  void FlushRegularly(const std::stop_token& stop);
  // Runs `work` under the lock and keeps what it throws. Does nothing once any work has failed.
  void Guard(const std::function<void()>& work);
  void Stop();

  const client::Connection connection_;
  std::stop_source stop_fetching_;

  mutable std::mutex mutex_;  // Guards the next four.
  const std::unique_ptr<GrowingFile> file_;
  const std::unique_ptr<Writer> writer_;
  std::set<std::string> lost_meshes_;
  std::exception_ptr failure_;

  std::jthread flusher_;
  std::optional<client::Follower> follower_;
};

}  // namespace carom::recording
