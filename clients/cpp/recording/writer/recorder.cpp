#include "clients/cpp/recording/recorder.h"

#include <condition_variable>
#include <functional>
#include <utility>

#include "clients/cpp/recording/writer/growing_file.h"
#include "clients/cpp/recording/writer/writer.h"

namespace carom::recording {

Recorder::Recorder(client::Connection connection, const std::string& session,
                   const std::filesystem::path& file, client::FollowOptions options)
    : connection_(std::move(connection)),
      file_(std::make_unique<GrowingFile>(file)),
      writer_(std::make_unique<Writer>([this](std::string_view bytes) { file_->Write(bytes); })),
      flusher_([this](const std::stop_token& stop) { FlushRegularly(stop); }) {
  options.tap = [this](const v1::Frame& message) { OnMessage(message); };
  follower_.emplace(connection_, session, options);
}

Recorder::~Recorder() { Stop(); }

Progress Recorder::progress() const {
  const std::scoped_lock lock(mutex_);
  return {writer_->totals(), lost_meshes_.size(), failure_ != nullptr};
}

void Recorder::Finish() {
  Stop();
  if (failure_) std::rethrow_exception(failure_);
  if (writer_->totals().frames == 0) return;
  writer_->Finish();
  file_->Close();
}

void Recorder::Stop() {
  stop_fetching_.request_stop();
  follower_.reset();
  flusher_ = {};
}

void Recorder::OnMessage(const v1::Frame& message) {
  if (message.has_setting()) FetchMeshes(message);
  Guard([&] {
    writer_->Add(message);
    if (writer_->totals().frames > 0) file_->Publish();
  });
}

// A failed call breaks the stream, and the next one's keyframe asks for the mesh or asset again.
void Recorder::FetchMeshes(const v1::Frame& message) {
  const auto fetch = [&](auto list_missing, auto get, auto add) {
    std::set<std::string> missing;
    Guard([&] { missing = std::invoke(list_missing, *writer_, message); });
    for (const std::string& hash : missing) {
      try {
        const auto content = std::invoke(get, connection_, hash, stop_fetching_.get_token());
        Guard([&] {
          std::invoke(add, *writer_, hash, content);
          lost_meshes_.erase(hash);
        });
      } catch (const client::Error& error) {
        if (error.code() != client::StatusCode::kNotFound) throw;
        Guard([&] { lost_meshes_.insert(hash); });
      }
    }
  };
  fetch(&Writer::MissingMeshes, &client::Connection::GetMesh, &Writer::AddMesh);
  fetch(&Writer::MissingAssets, &client::Connection::GetAsset, &Writer::AddAsset);
}

void Recorder::FlushRegularly(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stop.stop_requested()) {
    stopped.wait_for(lock, stop, kFlushInterval, [] { return false; });
    Guard([&] { writer_->Flush(); });
  }
}

void Recorder::Guard(const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  if (failure_) return;
  try {
    work();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

}  // namespace carom::recording
