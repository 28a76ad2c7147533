#include "server/session/limits.h"

#include <fmt/core.h>

#include <functional>

#include "proto/limits.h"
#include "server/physics/limits.h"
#include "tests/session/hosted.h"
#include "tests/support/wait.h"

namespace carom::session {
namespace {

using ::testing::HasSubstr;

std::string Repeat(std::size_t count, const std::function<std::string(std::size_t)>& make) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += make(i);
  return text;
}

using Limits = Hosted;

TEST_F(Limits, LargestSettingFitsAClientsDefaultMessageSize) {
  const auto name = [](std::size_t n) { return fmt::format("{:0{}}", n, kMaxNameBytes); };
  const auto collider = [&](std::size_t i) {
    return fmt::format(
        "colliders {{ name: '{}' group: '{}' color: '#123456' material {{ restitution: 0.5 }} "
        "hollow: true {} }}",
        name(i), name(i % (physics::kMaxGroups - 1)), kTriangle);
  };
  const auto pair = [&](std::size_t i) {
    return fmt::format("pairs {{ groups: ['{}', '{}'] response: STICK material {{ restitution: 0.5 }} }}",
                       name(i / 64), name(64 + i % 64));
  };
  Create(Repeat(kMaxColliders, collider) + Repeat(kMaxPairs, pair)).last();
  EXPECT_LT(Describe().ByteSizeLong(), std::size_t{4} << 20);

  for (const auto& [command, limit] : std::vector<std::pair<std::string, std::string>>{
           {"add_collider { box {} }", "10000 colliders"},
           {"spawn { group: 'new' }", "256 groups"},
           {fmt::format("set_parameters {{ pairs {{ groups: ['{0}', '{0}'] }} }}", name(0)), "4096 pairs"}}) {
    const Status status = Apply("commands { " + command + " }").status;
    EXPECT_EQ(status.code, Code::kResourceExhausted);
    EXPECT_THAT(status.message, HasSubstr(limit));
  }

  const OutboxPtr viewer = Start(&Host::Follow, "session: 's' credits: 9");
  const auto first = Next<v1::Frame>(*viewer);
  EXPECT_TRUE(first.keyframe() && first.more());
  EXPECT_EQ(first.setting().colliders_size(), kMaxColliders);
  EXPECT_LT(first.ByteSizeLong(), std::size_t{4} << 20);
  EXPECT_FALSE(Next<v1::Frame>(*viewer).more());
}

TEST_F(Limits, BatchesAreBounded) {
  Create("").last();
  const auto times = [](std::size_t count, const std::string& text) {
    return Repeat(count, [&](std::size_t) { return text; });
  };
  EXPECT_THAT(Apply(times(kMaxCommandsPerBatch + 1, "commands { set_clock {} }")),
              Refused(Code::kInvalidArgument, "commands: has 100001 entries"));
  EXPECT_THAT(Apply(times(kMaxSweepsPerBatch + 1, "commands { spawn {} } commands { remove { all: true } }")),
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
  const OutboxPtr step = Start(&Host::Step, "session: 's' ticks: 1");
  ASSERT_TRUE(test::WaitUntil([&] { return host.SessionInfos().at(0).tick_seconds() > 0; }));
  for (std::size_t i = 0; i < kMaxWaitingRequests; ++i)
    ASSERT_TRUE(Start(&Host::Apply, "session: 's'")->is_open());
  EXPECT_THAT(Apply(""), Refused(Code::kResourceExhausted, R"(session "s" has its limit)"));
}

TEST_F(Limits, UploadIsRefusedAsSoonAsItIsTooLarge) {
  MeshUpload upload(host.resources().held);
  const std::vector<std::uint32_t> third(kMaxMeshTriangles);
  for (int i = 0; i < 3; ++i) upload.Append({}, third);
  EXPECT_THROW(upload.Append({}, std::span(third).first(3)), Refusal);
}

// 12 MiB for what is held, and 4 MiB for what is in transit.
class LittleMemory : public Hosted {
 protected:
  LittleMemory() : Hosted({.threads = 1, .memory_bytes = std::size_t{16} << 20}) {}

  // Returns the hash of a mesh of about 2.4 MB and one triangle.
  std::string AddMesh(double mark) {
    const std::vector<double> vertices(300'000, mark);
    return host.resources().meshes.Add(vertices, std::vector<std::uint32_t>{0, 1, 2})->hash();
  }

  bool Holds(const std::string& hash) {
    return Drain<v1::MeshInfo>(*Start(&Host::FindMesh, "hash: '" + hash + "'")).status.ok();
  }
};

TEST_F(LittleMemory, ParticlesCountAcrossSessionsAndAreGivenBack) {
  Create("particles { count: 15000 }", "other").last();
  EXPECT_THAT(Create("particles { count: 15000 }"),
              Refused(Code::kResourceExhausted, "the server has too little"));
  Create("").last();
  EXPECT_THAT(Apply("commands { spawn { count: 15000 } }"),
              Refused(Code::kResourceExhausted, "the server has"));
  Delete("other").last();
  Apply("request_id: 'r' commands { spawn { count: 15000 } }").last();
  EXPECT_EQ(State().particles_size(), 15000);
  Delete().last();
  EXPECT_TRUE(
      test::WaitUntil([&] { return host.resources().held.used() + host.resources().transit.used() == 0; }));
}

TEST_F(LittleMemory, StalledReadersCannotTakeEverything) {
  Create("particles { count: 15000 }").last();
  const OutboxPtr first = Start(&Host::GetState, "session: 's'");
  const OutboxPtr second = Start(&Host::GetState, "session: 's'");
  EXPECT_THAT(Drain<v1::GetStateResponse>(*Start(&Host::GetState, "session: 's'")),
              Refused(Code::kResourceExhausted, "the server has too little memory for requests and replies"));
  Apply("commands { remove { ids: 1 } }").last();
  first->Cancel();
  EXPECT_EQ(State().particles_size(), 14999);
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
  const MeshPtr mesh = host.resources().meshes.Add(std::vector<double>{0, 0, 0, 1, 0, 0, 0, 0, 1},
                                                   std::vector<std::uint32_t>{0, 1, 2});
  const geometry::Vec3 scale{2};
  Create("colliders { scale: [2, 2, 2] " + kTriangle + " }").last();
  const std::weak_ptr<const geometry::Shape> shape = mesh->FindShape(scale);
  Create("colliders { scale: [2, 2, 2] mesh { hash: '" + mesh->hash() + "' } }", "other").last();
  Delete().last();
  EXPECT_EQ(host.resources().meshes.size(), 1);
  EXPECT_NE(shape.lock(), nullptr);
  EXPECT_EQ(shape.lock(), mesh->FindShape(scale));
  Delete("other").last();
  EXPECT_TRUE(test::WaitUntil([&] { return shape.expired(); }));
}

}  // namespace
}  // namespace carom::session
