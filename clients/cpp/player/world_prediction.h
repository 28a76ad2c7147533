// The core's Predictor in the client's types, with a thread that fetches its meshes.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string_view>
#include <thread>

#include "clients/cpp/player.h"
#include "server/core/prediction/predictor.h"

namespace carom::client {

// Call its methods with the lock of `mutex`. It asks for nothing until the first call of Expect.
class WorldPrediction {
 public:
  using Time = std::chrono::steady_clock::time_point;

  WorldPrediction(Connection connection, std::mutex& mutex, bool is_wanted);

  // These three are as in Predictor.
  [[nodiscard]] std::optional<std::uint64_t> OpenStream();
  [[nodiscard]] std::optional<std::uint64_t> TakeRequest();
  void Receive(std::string_view exact);

  // Call it before each of the next three.
  void Expect(std::span<const v1::Input> outstanding);
  // Each leaves the snapshot alone unless there is a prediction. The colliders that the snapshot has, and
  // that have never moved, stay. `snapshot.tick` is the one that a spectator is shown.
  void Display(double ahead, double ticks_per_second, double tick_rate, Time now, Snapshot& snapshot);
  void Sample(double ahead, double tick_rate, Snapshot& snapshot);
  [[nodiscard]] std::optional<Preview> PreviewStrike(const v1::StrikeIntent& strike, double ahead,
                                                     double seconds);

  void Describe(PlayerStatus& status) const;

 private:
  void CopyPicture(double tick_rate, Snapshot& snapshot) const;
  void FetchMeshes(const std::stop_token& stop);

  const Connection connection_;
  std::mutex& mutex_;
  const bool is_wanted_;
  bool has_started_ = false;
  bool is_predicting_ = false;
  prediction::Predictor predictor_;
  prediction::Picture picture_;
  std::condition_variable_any lacks_meshes_;
  std::jthread fetcher_;  // Last, so that it ends first. It starts when a mesh is first missing.
};

}  // namespace carom::client
