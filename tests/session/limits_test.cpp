#include "server/core/validation/limits.h"

#include <fmt/format.h>

#include <functional>

#include "proto/limits.h"
#include "server/core/physics/model/limits.h"
#include "tests/session/hosted.h"
#include "tests/support/wait.h"

namespace carom::server {
namespace {

using ::testing::HasSubstr;

std::string Repeat(std::size_t count, const std::function<std::string(std::size_t)>& make) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += make(i);
  return text;
}

using Limits = Hosted;

TEST_F(Limits, CollidersGroupsPairsAndEmittersAreBounded) {
  const auto collider = [](std::size_t i) {
    return fmt::format("colliders {{ name: 'peg {}' group: 'g{}' color: '#123456' sphere {{}} }}", i,
                       i % (physics::kMaxGroups - 1));
  };
  const auto pair = [](std::size_t i) {
    return fmt::format("pairs {{ groups: ['g{}', 'g{}'] }}", i / 64, 64 + i % 64);
  };
  const auto emitter = [](std::size_t) { return "emitters {}"; };
  Create(Repeat(kMaxColliders, collider) + Repeat(kMaxPairs, pair) + Repeat(physics::kMaxEmitters, emitter))
      .last();
  for (const auto& [command, limit] : std::vector<std::pair<std::string, std::string>>{
           {"add_collider { box {} }", "10000 colliders"},
           {"spawn { group: 'new' }", "256 groups"},
           {"add_emitter {}", "1000 emitters"},
           {"set_parameters { pairs { groups: ['g0', 'g0'] } }", "4096 pairs"}}) {
    const Status status = Apply("commands { " + command + " }").status;
    EXPECT_EQ(status.code, Code::kResourceExhausted);
    EXPECT_THAT(status.message, HasSubstr(limit));
  }
}

TEST_F(Limits, LargestSettingFitsAClientsDefaultMessageSize) {
  Create("").last();
  std::size_t added = 0;
  const auto add = [&](std::size_t i) {
    return fmt::format(
        "commands {{ add_collider {{ name: '{0:0{1}}' group: '{2:0{1}}' color: '#123456' sensor: true "
        "velocity: [1, 2, 3] angular_velocity: [1, 2, 3] material {{ restitution: 0.5 }} {3} }} }}",
        added + i, kMaxNameBytes, 0, kTriangle);
  };
  for (const std::size_t count : {500, 20, 1}) {
    while (Apply(Repeat(count, add)).status.ok()) added += count;
  }
  EXPECT_THAT(Apply(add(0)).status.message, HasSubstr("limit of 4000000 bytes"));
  EXPECT_EQ(Describe().motions_size(), added);
  EXPECT_LT(Describe().ByteSizeLong(), std::size_t{4} << 20);

  const OutboxPtr viewer = Start(&StreamsHandler::Follow, "session: 's' credits: 9");
  const auto first = Next<v1::Frame>(*viewer);
  EXPECT_TRUE(first.keyframe() && first.more());
  EXPECT_EQ(first.setting().colliders_size(), added);
  EXPECT_EQ(first.sensors_size(), added);
  EXPECT_LT(first.ByteSizeLong(), std::size_t{4} << 20);
  EXPECT_FALSE(Next<v1::Frame>(*viewer).more());

  EXPECT_TRUE(Apply("commands { remove_collider { id: 1 } }" + add(0)).status.ok());
}

TEST_F(Limits, BatchesAreBounded) {
  Create("").last();
  const auto times = [](std::size_t count, const std::string& text) {
    return Repeat(count, [&](std::size_t) { return text; });
  };
  EXPECT_THAT(Apply(times(kMaxCommandsPerBatch + 1, "commands { set_clock {} }")),
              Refused(Code::kInvalidArgument, "commands: has 100001 entries"));
  EXPECT_THAT(
      Apply(times(kMaxBulkRemovalsPerBatch + 1, "commands { spawn {} } commands { remove { all: true } }")),
      Refused(Code::kInvalidArgument, "commands[513].remove: a batch may remove"));
  EXPECT_THAT(Apply(times(2, "commands { spawn { count: 6000000 } } commands { remove { all: true } }")),
              Refused(Code::kInvalidArgument, "commands[2].spawn.count: a batch may spawn"));
  for (std::size_t i = 0; i < kMaxScheduledBatches; ++i) Apply("at_tick: 1").last();
  EXPECT_THAT(Apply("at_tick: 1"), Refused(Code::kResourceExhausted, "at_tick: "));
}

TEST_F(Limits, SessionsAreBounded) {
  for (std::size_t i = 0; i < kMaxSessions; ++i) Create("", std::to_string(i)).last();
  EXPECT_THAT(Create(""), Refused(Code::kResourceExhausted, "the server has its limit of 4096 sessions"));
  Delete("0").last();
  EXPECT_TRUE(Create("").status.ok());
}

TEST_F(Limits, WaitingRequestsAreBounded) {
  Create(kMonster).last();
  const OutboxPtr step = Start(&SessionsHandler::Step, "session: 's' ticks: 1");
  ASSERT_TRUE(test::WaitUntil([&] { return host.monitor.SessionInfos().at(0).tick_seconds() > 0; }));
  for (std::size_t i = 0; i < kMaxWaitingRequests; ++i)
    ASSERT_TRUE(Start(&SessionsHandler::Apply, "session: 's'")->is_open());
  EXPECT_THAT(Apply(""), Refused(Code::kResourceExhausted, R"(session "s" has its limit)"));
}

TEST_F(Limits, UploadIsRefusedAsSoonAsItIsTooLarge) {
  MeshUpload upload(host.memory.held, host.memory.meshes);
  const std::vector<std::uint32_t> third(kMaxMeshTriangles);
  for (int i = 0; i < 3; ++i) upload.Append({}, third);
  EXPECT_THROW(upload.Append({}, std::span(third).first(3)), StatusError);
}

// 12 MiB for what is held, and 4 MiB for what is in transit.
class LittleMemory : public Hosted {
 protected:
  LittleMemory() : Hosted({.threads = 1, .memory = {.bytes = std::size_t{16} << 20}}) {}

  // Returns the hash of a mesh of about 2.4 MB and one triangle.
  std::string AddMesh(double mark) {
    const std::vector<double> vertices(300'000, mark);
    return host.memory.meshes.Add(vertices, std::vector<std::uint32_t>{0, 1, 2})->hash();
  }

  bool Holds(const std::string& hash) {
    return Drain<v1::MeshInfo>(*Start(&MeshesHandler::FindMesh, "hash: '" + hash + "'")).status.ok();
  }
};

TEST_F(LittleMemory, ParticlesCountAcrossSessionsAndAreGivenBack) {
  Create("particles { count: 10000 }", "other").last();
  EXPECT_THAT(Create("particles { count: 10000 }"),
              Refused(Code::kResourceExhausted, "the server has too little"));
  Create("").last();
  EXPECT_THAT(Apply("commands { spawn { count: 10000 } }"),
              Refused(Code::kResourceExhausted, "the server has"));
  Delete("other").last();
  Apply("request_id: 'r' commands { spawn { count: 10000 } }").last();
  EXPECT_EQ(State().particles_size(), 10000);
  Delete().last();
  EXPECT_TRUE(test::WaitUntil([&] { return host.memory.held.used() + host.memory.transit.used() == 0; }));
}

TEST_F(LittleMemory, StalledReadersCannotTakeEverything) {
  Create("particles { count: 10000 }").last();
  const OutboxPtr first = Start(&SessionsHandler::GetState, "session: 's'");
  const OutboxPtr second = Start(&SessionsHandler::GetState, "session: 's'");
  const OutboxPtr third = Start(&SessionsHandler::GetState, "session: 's'");
  EXPECT_THAT(Drain<v1::GetStateResponse>(*Start(&SessionsHandler::GetState, "session: 's'")),
              Refused(Code::kResourceExhausted, "the server has too little memory for requests and replies"));
  Apply("commands { remove { ids: 1 } }").last();
  first->Cancel();
  EXPECT_EQ(State().particles_size(), 9999);
}

TEST_F(LittleMemory, EmittersStopAtTheBudgetAndCountTheRest) {
  Create("emitters { rate: 6000 particle { spread: [100, 100, 100] } }" + kBallsPass).last();
  Step(300).last();
  const v1::SessionInfo info = Describe().info();
  EXPECT_GT(info.particle_count(), 10'000);
  EXPECT_LE(host.memory.held.used(), host.memory.held.capacity());
  EXPECT_LE(info.particle_count() * kParticleBytes, host.memory.held.used());
  EXPECT_EQ(info.particle_count() + info.cut_short(), 30'000);
}

TEST_F(LittleMemory, EmittersLeaveTheirTicksRoomToWorkIn) {
  Create("emitters { rate: 6000 particle { spread: [100, 100, 100] } }").last();
  Step(300).last();
  const v1::SessionInfo info = Describe().info();
  EXPECT_LE(host.memory.held.used(), host.memory.held.capacity());
  EXPECT_GT(info.particle_count(), 3000);
  EXPECT_EQ(info.particle_count() + info.cut_short(), 30'000);
}

TEST_F(LittleMemory, ForkThatDoesNotFitIsRefused) {
  Create("particles { count: 6000 spread: [100, 100, 100] }").last();
  EXPECT_THAT(
      Drain<v1::CreateSessionResponse>(*Start(&SessionsHandler::ForkSession, "source: 's' session: 'copy'")),
      Refused(Code::kResourceExhausted, "the server has too little"));
  EXPECT_EQ(host.monitor.SessionInfos().size(), 1);
}

TEST_F(LittleMemory, UnusedMeshesMakeRoomOldestFirst) {
  const std::string used = AddMesh(0);
  Create("colliders { mesh { hash: '" + used + "' } }").last();
  const std::string oldest = AddMesh(1);
  const std::string newer = AddMesh(2);
  AddMesh(3);
  AddMesh(4);
  EXPECT_FALSE(Holds(oldest));
  EXPECT_TRUE(Holds(newer));
  EXPECT_TRUE(Holds(used));
}

TEST_F(LittleMemory, EqualMeshesAndScalesShareOneShape) {
  const MeshPtr mesh = host.memory.meshes.Add(std::vector<double>{0, 0, 0, 1, 0, 0, 0, 0, 1},
                                              std::vector<std::uint32_t>{0, 1, 2});
  const geometry::Vec3 scale{2};
  Create("colliders { scale: [2, 2, 2] " + kTriangle + " }").last();
  const std::weak_ptr<const geometry::Shape> shape = mesh->FindShape({scale});
  Create("colliders { scale: [2, 2, 2] mesh { hash: '" + mesh->hash() + "' } }", "other").last();
  Delete().last();
  EXPECT_EQ(host.memory.meshes.size(), 1);
  EXPECT_NE(shape.lock(), nullptr);
  EXPECT_EQ(shape.lock(), mesh->FindShape({scale}));
  Delete("other").last();
  EXPECT_TRUE(test::WaitUntil([&] { return shape.expired(); }));
}

class WithQuotas : public Hosted {
 protected:
  // The triangle's arrays take 84 bytes.
  WithQuotas() : Hosted({.memory = {.particles = 10, .mesh_bytes = 100}, .quotas = {.sessions = 2}}) {}
};

TEST_F(WithQuotas, ParticlesAreLimitedWhereverTheyComeFrom) {
  EXPECT_THAT(Create("particles { count: 11 }"),
              Refused(Code::kResourceExhausted, "particles[0].count: the session would"));
  Create("emitters { rate: 600 particle { speed: 1 } }" + kBallsPass).last();
  Step(60).last();
  EXPECT_EQ(Ids().size(), 10);
  EXPECT_EQ(Apply("commands { spawn {} }").status.code, Code::kResourceExhausted);
}

TEST_F(WithQuotas, UnusedMeshesMakeRoom) {
  const std::string other =
      "colliders { mesh { vertices: [0, 0, 0, 2, 0, 0, 0, 0, 2] triangles: [0, 1, 2] } }";
  Create("colliders { " + kTriangle + " }").last();
  EXPECT_THAT(Create(other, "t"), Refused(Code::kResourceExhausted, "the server's meshes would take more"));
  Create("colliders { " + kTriangle + " }", "same").last();
  EXPECT_THAT(Create("", "third"),
              Refused(Code::kResourceExhausted, "the server has its limit of 2 sessions"));
  const std::weak_ptr triangle = host.memory.meshes.Add(std::vector<double>{0, 0, 0, 1, 0, 0, 0, 0, 1},
                                                        std::vector<std::uint32_t>{0, 1, 2});
  Delete().last();
  Delete("same").last();
  // A worker may still hold a session just after its deletion. Then only the library has the mesh.
  ASSERT_TRUE(test::WaitUntil([&] { return triangle.use_count() == 1; }));
  EXPECT_TRUE(Create(other, "t").status.ok());
}

}  // namespace
}  // namespace carom::server
