#include "clients/viewer/source/commands.h"

#include <cmath>

#include "clients/viewer/model/picking.h"
#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

// The half-extents of a box that the balls fill a fifth of, which leaves room to place them apart. A box can
// lie flat only in a plane that is across an axis.
Vec3 SpreadOf(const SpawnSettings& settings, const std::optional<Plane>& plane) {
  if (!settings.collide || settings.count == 1) return Vec3{0};
  const Vec3 in_plane = plane ? Vec3{glm::equal(plane->normal, Vec3{0})} : Vec3{0};
  if (in_plane.x + in_plane.y + in_plane.z == 2)
    return in_plane * (2 * settings.radius * std::sqrt(settings.count));
  return Vec3{1.38 * settings.radius * std::cbrt(settings.count)};
}

}  // namespace

void Commands::SetPaused(bool paused) const {
  v1::Command command;
  command.mutable_set_clock()->set_paused(paused);
  calls_.Apply(session_, command);
}

void Commands::SetTimeScale(double time_scale) const {
  v1::Command command;
  command.mutable_set_clock()->set_time_scale(time_scale);
  calls_.Apply(session_, command, "time scale");
}

void Commands::Step() const {
  SetPaused(true);
  calls_.Post([session = session_](const client::Connection& server) { server.Step(session, 1); });
}

void Commands::Reset() const {
  v1::Command command;
  command.mutable_reset();
  calls_.Apply(session_, command);
}

void Commands::SetGravity(const Vec3& gravity) const {
  v1::Command command;
  ToWire(gravity, command.mutable_set_parameters()->mutable_gravity());
  calls_.Apply(session_, command, "gravity");
}

void Commands::SetWind(const Vec3& wind) const {
  v1::Command command;
  ToWire(wind, command.mutable_set_parameters()->mutable_wind());
  calls_.Apply(session_, command, "wind");
}

void Commands::SetDrag(double drag) const {
  v1::Command command;
  command.mutable_set_parameters()->set_drag(drag);
  calls_.Apply(session_, command, "drag");
}

void Commands::Spawn(const SpawnSettings& settings, const Ray& ray, double depth,
                     const std::optional<Plane>& plane, std::shared_ptr<const RenderScene> scene,
                     const Cutaway& cutaway) const {
  // The place is found on the queue's thread too, since a large mesh takes longer than a frame.
  calls_.Post([=, session = session_, scene = std::move(scene)](const client::Connection& server) {
    v1::Command command;
    v1::Spawn& spawn = *command.mutable_spawn();
    const Vec3 spread = SpreadOf(settings, plane);
    ToWire(plane ? plane->PointUnder(ray, depth)
                 : PlaceAlong(ray, depth, settings.radius + spread.x / 2, *scene, cutaway),
           spawn.mutable_position());
    ToWire(spread, spawn.mutable_spread());
    spawn.set_count(settings.count);
    spawn.set_radius(settings.radius);
    spawn.set_speed(settings.speed);
    spawn.set_group(settings.group);
    server.Apply(session, command);
  });
}

}  // namespace carom::viewer
