#include "tests/bench/served.h"

#include <ctime>

namespace carom::bench {
namespace {

void Append(const physics::Vec3& v, google::protobuf::RepeatedField<double>* numbers) {
  for (const double number : {v.x, v.y, v.z}) numbers->Add(number);
}

v1::Scene WithoutParticles(const Scene& scene) {
  v1::Scene message;
  Append(scene.environment.gravity, message.mutable_gravity());
  for (const physics::Collider& slab : scene.slabs) {
    v1::Collider* collider = message.add_colliders();
    Append(slab.pose.position(), collider->mutable_position());
    Append(slab.shape->Extent().value_or(geometry::Bounds{}).high,
           collider->mutable_box()->mutable_half_extents());
  }
  if (!scene.slabs.empty()) return message;
  v1::Pair* pair = message.add_pairs();
  pair->add_groups("default");
  pair->add_groups("default");
  pair->set_response(v1::Pair::PASS);
  v1::Mesh* mesh = message.add_colliders()->mutable_mesh();
  for (const physics::Vec3& vertex : scene.container.vertices) Append(vertex, mesh->mutable_vertices());
  mesh->mutable_triangles()->Add(scene.container.triangles.begin(), scene.container.triangles.end());
  return message;
}

}  // namespace

void CreateSession(const client::Connection& connection, const std::string& name, const Scene& scene) {
  connection.CreateSession(name, WithoutParticles(scene), /*paused=*/true);

  constexpr std::size_t kBatchSize = 100'000;
  for (std::size_t first = 0; first < scene.particles.size(); first += kBatchSize) {
    v1::Command command;
    v1::SpawnBatch* batch = command.mutable_spawn_batch();
    for (std::size_t i = first; i < std::min(first + kBatchSize, scene.particles.size()); ++i) {
      Append(scene.particles[i].state.position, batch->mutable_positions());
      Append(scene.particles[i].state.velocity, batch->mutable_velocities());
      batch->add_radii(scene.particles[i].body.radius);
    }
    connection.Apply(name, command);
  }
  connection.Step(name, scene.untimed_ticks);
}

void Resume(const client::Connection& connection, const std::string& name, double time_scale) {
  v1::Command resume;
  resume.mutable_set_clock()->set_paused(false);
  resume.mutable_set_clock()->set_time_scale(time_scale);
  connection.Apply(name, resume);
}

double ProcessorSeconds(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("the server has ended");
  }
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace carom::bench
