#include "clients/viewer/source/scene_loader.h"

#include <algorithm>

#include "clients/cpp/replica/mesh_chunks.h"

namespace carom::viewer {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kSampleSize = 64;
constexpr auto kClassifyInterval = 250ms;
constexpr int kIdlePerClassify = 20;  // Keeps classifying a large mesh to a twentieth of one core.
constexpr auto kRetryInterval = 2s;

std::vector<Ball> EvenSample(std::span<const Ball> balls) {
  std::vector<Ball> sample(std::min(balls.size(), kSampleSize));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = balls[i * balls.size() / sample.size()];
  return sample;
}

}  // namespace

SceneLoader::SceneLoader(MeshSource meshes, AssetSource assets)
    : meshes_(std::move(meshes)),
      builder_([this](const std::string& hash, const Smoothing& smoothing) {
        const v1::Mesh mesh = meshes_(hash, stop_job_.get_token());
        return MakeSurface(client::SpanOf(mesh.vertices()), client::SpanOf(mesh.triangles()), smoothing);
      }),
      art_([this, assets = std::move(assets)](const std::string& hash) {
        return assets(hash, stop_job_.get_token());
      }) {}

SceneLoader::~SceneLoader() { stop_job_.request_stop(); }

void SceneLoader::Update(const std::shared_ptr<const v1::Setting>& setting, std::span<const Ball> balls,
                         std::span<const client::MovingCollider> colliders) {
  if (job_.valid() && job_.wait_for(0s) == std::future_status::ready) Finish();
  moved_ =
      colliders.empty() ? shown_.scene : std::make_shared<const RenderScene>(Moved(*shown_.scene, colliders));
  if (job_.valid() || setting == nullptr) return;
  const bool changed = setting != shown_.setting && error_.empty();
  if (changed || Clock::now() >= next_job_) Start(setting, balls, colliders);
}

void SceneLoader::Clear() {
  stop_job_.request_stop();
  shown_ = {};
  moved_ = shown_.scene;
  error_.clear();
}

void SceneLoader::Start(const std::shared_ptr<const v1::Setting>& setting, std::span<const Ball> balls,
                        std::span<const client::MovingCollider> colliders) {
  stop_job_ = {};
  job_ = std::async(std::launch::async, [this, loaded = shown_, setting, sample = EvenSample(balls),
                                         moving = std::vector(colliders.begin(), colliders.end())]() mutable {
    if (loaded.setting != setting) {
      RenderScene scene = builder_.Build(*setting);
      if (setting->has_looks()) art_.Dress(scene, setting->looks());
      loaded.scene = std::make_shared<const RenderScene>(std::move(scene));
    }
    loaded.setting = setting;
    const Clock::time_point start = Clock::now();
    loaded.cutaway.Classify(Moved(*loaded.scene, moving), sample);
    loaded.classify_time = Clock::now() - start;
    return std::move(loaded);
  });
}

void SceneLoader::Finish() {
  if (stop_job_.stop_requested()) {
    job_ = {};
    return;
  }
  try {
    shown_ = job_.get();
    error_.clear();
    next_job_ = Clock::now() + kClassifyInterval + kIdlePerClassify * shown_.classify_time;
  } catch (const std::runtime_error& error) {
    error_ = std::string("cannot fetch a mesh or an asset: ") + error.what();
    next_job_ = Clock::now() + kRetryInterval;
  }
}

}  // namespace carom::viewer
