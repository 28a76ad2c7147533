#include "clients/cpp/player/world_prediction.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/core/validation/convert.h"

namespace carom::client {
namespace {

double SecondsOf(WorldPrediction::Time time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

glm::dquat ToQuaternion(const geometry::Quaternion& q) { return {q[3], q[0], q[1], q[2]}; }

}  // namespace

WorldPrediction::WorldPrediction(Connection connection, std::mutex& mutex, bool is_wanted)
    : connection_(std::move(connection)),
      mutex_(mutex),
      is_wanted_(is_wanted),
      predictor_([] { return SecondsOf(std::chrono::steady_clock::now()); }) {}

std::optional<std::uint64_t> WorldPrediction::OpenStream() {
  return has_started_ ? std::optional(predictor_.OpenStream()) : std::nullopt;
}

std::optional<std::uint64_t> WorldPrediction::TakeRequest() {
  return has_started_ ? predictor_.TakeRequest() : std::nullopt;
}

void WorldPrediction::Receive(std::string_view exact) {
  predictor_.Receive(exact);
  if (predictor_.missing_meshes().empty()) return;
  if (!fetcher_.joinable())
    fetcher_ = std::jthread([this](const std::stop_token& stop) { FetchMeshes(stop); });
  lacks_meshes_.notify_one();
}

void WorldPrediction::FetchMeshes(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (lacks_meshes_.wait(lock, stop, [&] { return !predictor_.missing_meshes().empty(); }) &&
         !stop.stop_requested()) {
    const std::string hash = *predictor_.missing_meshes().begin();
    lock.unlock();
    v1::Mesh mesh;
    try {
      mesh = connection_.GetMesh(hash, stop);
    } catch (const Error&) {
      // An empty mesh makes the predictor start over after a while.
      mesh.Clear();
    }
    lock.lock();
    predictor_.AddMesh(hash, {mesh.vertices().begin(), mesh.vertices().end()},
                       {mesh.triangles().begin(), mesh.triangles().end()});
  }
}

void WorldPrediction::Expect(std::span<const v1::Input> outstanding) {
  has_started_ = is_wanted_;
  std::vector<prediction::Input> inputs;
  for (const v1::Input& input : outstanding) {
    if (std::optional<prediction::Intent> intent = ToIntent(input.intent()))
      inputs.push_back({input.sequence(), input.tick(), *std::move(intent)});
  }
  predictor_.Expect(inputs);
}

void WorldPrediction::Display(double ahead, double ticks_per_second, double tick_rate, Time now,
                              Snapshot& snapshot) {
  is_predicting_ = predictor_.Display({SecondsOf(now), snapshot.tick, ahead, ticks_per_second}, picture_);
  if (is_predicting_) CopyPicture(tick_rate, snapshot);
}

void WorldPrediction::Sample(double ahead, double tick_rate, Snapshot& snapshot) {
  is_predicting_ = predictor_.Sample(ahead, picture_);
  if (is_predicting_) CopyPicture(tick_rate, snapshot);
}

void WorldPrediction::CopyPicture(double tick_rate, Snapshot& snapshot) const {
  snapshot.tick = picture_.tick;
  snapshot.time = picture_.tick / tick_rate;
  snapshot.particles.clear();
  for (const auto& [id, state, radius, color, group, orientation] : picture_.balls) {
    snapshot.particles.push_back({static_cast<std::uint64_t>(id), state.position, state.velocity, radius,
                                  color, group, state.spin, glm::quat(ToQuaternion(orientation))});
  }
  for (const auto& [id, pose, velocity, angular_velocity, pivot] : picture_.colliders) {
    const auto number = static_cast<std::uint32_t>(id);
    auto place = std::ranges::lower_bound(snapshot.colliders, number, {}, &MovingCollider::id);
    if (place == snapshot.colliders.end() || place->id != number) place = snapshot.colliders.emplace(place);
    *place = {number, pose.position(), ToQuaternion(pose.orientation()), velocity, angular_velocity, pivot};
  }
}

std::optional<Preview> WorldPrediction::PreviewStrike(const v1::StrikeIntent& strike, double ahead,
                                                      double seconds) {
  v1::Intent intent;
  *intent.mutable_strike() = strike;
  const std::optional<prediction::Intent> plain = ToIntent(intent);
  const prediction::Preview* made = predictor_.PreviewStrike(
      plain ? std::get<prediction::StrikeIntent>(*plain) : prediction::StrikeIntent{}, ahead, seconds);
  if (made == nullptr) return std::nullopt;
  Preview preview{.complete = made->is_complete};
  for (const auto& [particle, radius, generation, points] : made->courses)
    preview.courses.push_back({static_cast<std::uint64_t>(particle), radius, generation, points});
  return preview;
}

void WorldPrediction::Describe(PlayerStatus& status) const {
  const prediction::PredictionFigures& figures = predictor_.figures();
  status.predicting = is_predicting_;
  status.correction = figures.correction;
  status.rollbacks = figures.rollbacks;
  status.mismatches = figures.mismatches;
  status.overloads = figures.overloads;
}

}  // namespace carom::client
