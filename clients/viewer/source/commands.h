// What the viewer's controls ask of one session. Each returns at once: see CallQueue.
#pragma once

#include "clients/viewer/model/cutaway.h"
#include "clients/viewer/model/plane_of_play.h"
#include "clients/viewer/source/call_queue.h"

namespace carom::viewer {

// What a click spawns.
struct SpawnSettings {
  int count = 1;
  double radius = 0.05;
  double speed = 0;  // In a random direction for each ball.
  std::string group;
  bool collide = true;  // Whether they collide with each other, and so need room to start in.
};

class Commands {
 public:
  Commands(CallQueue& calls, std::string session) : calls_(calls), session_(std::move(session)) {}

  void SetPaused(bool paused) const;
  void SetTimeScale(double time_scale) const;
  // Pauses the session, and advances it by one tick.
  void Step() const;
  void Reset() const;
  void SetGravity(const Vec3& gravity) const;
  void SetWind(const Vec3& wind) const;
  void SetDrag(double drag) const;
  // Spawns in the plane of play if there is one, and otherwise where PlaceAlong says.
  void Spawn(const SpawnSettings& settings, const Ray& ray, double depth, const std::optional<Plane>& plane,
             std::shared_ptr<const RenderScene> scene, const Cutaway& cutaway) const;

 private:
  CallQueue& calls_;
  std::string session_;
};

}  // namespace carom::viewer
