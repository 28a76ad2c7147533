#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <future>
#include <sstream>

#include "proto/limits.h"
#include "proto/mesh_hash.h"
#include "tests/end_to_end/stream/fixture.h"
#include "tests/end_to_end/stream/relay.h"

namespace carom::client {
namespace {

using namespace std::chrono_literals;

using Calls = WithServer;

// A strip of triangles.
v1::Mesh Strip(std::uint32_t triangles) {
  v1::Mesh mesh;
  for (std::uint32_t vertex = 0; vertex < triangles + 2; ++vertex) {
    for (const double coordinate : {vertex * 0.5, 0.0, vertex % 2 * 1.0}) mesh.add_vertices(coordinate);
  }
  for (std::uint32_t first = 0; first < triangles; ++first) {
    for (std::uint32_t corner = 0; corner < 3; ++corner) mesh.add_triangles(first + corner);
  }
  return mesh;
}

v1::Scene SceneWith(const v1::Mesh& mesh) {
  v1::Scene scene = Room(1);
  *scene.add_colliders()->mutable_mesh() = mesh;
  return scene;
}

TEST(NoServer, IsNamedInTheError) {
  const test::DeadAddress dead;
  // Were a refusal waited out or retried, this test would run into its own time limit.
  const Connection connection(dead.address(), {.deadline = 1h, .connect_timeout = 1h, .retry_for = 1h});
  const auto no_server = FailsWith(StatusCode::kUnavailable, "no server at " + dead.address());
  EXPECT_THAT([&] { return connection.ListSessions(); }, no_server);
  EXPECT_THAT([&] { connection.Step("s", 1); }, no_server);
  EXPECT_THAT([&] { connection.CreateSession("s", SceneWith(Strip(1))); }, no_server);
}

TEST_F(Calls, TheHttpPortIsNoServer) {
  EXPECT_THAT([&] { return Connection(server_.http_address()).ListSessions(); },
              FailsWith(StatusCode::kUnavailable, "no server at"));
}

TEST_F(Calls, CreateStepReadAndDelete) {
  EXPECT_EQ(connection_.CreateSession("s", Room(20'000), true).particle_count(), 20'000);
  EXPECT_EQ(connection_.Step("s", 7).tick(), 7);
  EXPECT_EQ(connection_.ListSessions().at(0).name(), "s");
  EXPECT_EQ(connection_.GetSession("s").setting().colliders_size(), 1);
  const v1::GetStateResponse state = connection_.GetState("s");
  EXPECT_EQ(state.tick(), 7);
  EXPECT_GT(state.ByteSizeLong(), kChunkBytes);
  EXPECT_EQ(state.particles_size(), 20'000);
  connection_.DeleteSession("s");
  EXPECT_THAT(connection_.ListSessions(), testing::IsEmpty());
}

TEST_F(Calls, ErrorsCarryTheServersCodeAndMessage) {
  EXPECT_THAT([&] { return connection_.GetState("absent"); }, FailsWith(StatusCode::kNotFound, "absent"));
  v1::Scene scene = Room(1);
  scene.mutable_particles(0)->set_radius(-1);
  EXPECT_THAT([&] { connection_.CreateSession("s", scene); },
              FailsWith(StatusCode::kInvalidArgument, "particles[0].radius"));
  v1::Mesh mesh = Strip(2);
  mesh.set_triangles(4, 99);
  EXPECT_THAT([&] { connection_.CreateSession("s", SceneWith(mesh)); },
              FailsWith(StatusCode::kInvalidArgument, "colliders[1].mesh.triangles"));
}

TEST_F(Calls, ARequestPastTheLimitSaysSo) {
  v1::Command command;
  for (std::size_t i = 0; i < kMaxRequestBytes / sizeof(double); ++i)
    command.mutable_spawn_batch()->add_positions(0);
  EXPECT_THAT([&] { connection_.Apply("s", command); },
              FailsWith(StatusCode::kResourceExhausted, "several batches"));
}

TEST_F(Calls, LoopbackIgnoresAProxy) {
  const test::DeadAddress proxy;
  ASSERT_EQ(unsetenv("no_proxy") + unsetenv("no_grpc_proxy"), 0);
  ASSERT_EQ(setenv("grpc_proxy", ("http://" + proxy.address()).c_str(), 1), 0);
  EXPECT_NO_THROW(Connection(server_.address()).CreateSession("s", {}));
  unsetenv("grpc_proxy");
}

TEST_F(Calls, AMeshGoesUpOnceAndComesBackWhole) {
  const v1::Mesh mesh = Strip(100'000);
  const std::string hash = MeshHash(std::vector(mesh.vertices().begin(), mesh.vertices().end()),
                                    std::vector(mesh.triangles().begin(), mesh.triangles().end()));
  test::Relay relay(server_.address());
  const Connection connection(relay.address());
  EXPECT_FALSE(connection.FindMesh(hash));

  connection.CreateSession("s", SceneWith(mesh), true);
  const std::uint64_t after_first = relay.bytes_to_server();
  EXPECT_GT(after_first, 2 * kChunkBytes);
  v1::Command add;
  *add.mutable_add_collider()->mutable_mesh() = mesh;
  EXPECT_EQ(connection.Apply("s", add).results(0).collider(), 3);
  EXPECT_LT(relay.bytes_to_server() - after_first, 10'000);

  EXPECT_EQ(connection.FindMesh(hash).value().triangle_count(), 100'000);
  EXPECT_TRUE(connection.GetMesh(hash).SerializeAsString() == mesh.SerializeAsString());
}

TEST_F(Calls, ARequestWhoseReplyIsLostTakesEffectOnce) {
  test::Relay relay(server_.address());
  const Connection connection(relay.address(), {.retry_for = test::kTimeout});
  relay.CutAt("unlucky");
  v1::ApplyResponse start_of_reply;
  start_of_reply.set_epoch(connection.CreateSession("unlucky", {}, true).epoch());
  EXPECT_EQ(relay.cuts(), 1);

  relay.CutAt(start_of_reply.SerializeAsString());
  EXPECT_EQ(connection.Apply("unlucky", Parse<v1::Command>("spawn {}")).results(0).first_particle(), 1);
  EXPECT_EQ(relay.cuts(), 2);
  EXPECT_EQ(connection.GetSession("unlucky").info().particle_count(), 1);
}

TEST_F(Calls, AConnectionWorksAsSoonAsItsServerIsBack) {
  const Connection connection(server_.address(), {.retry_for = 0s});
  server_.Stop();
  EXPECT_THAT([&] { return connection.ListSessions(); }, FailsWith(StatusCode::kUnavailable, "no server at"));
  server_.Restart();
  EXPECT_THAT(connection.ListSessions(), testing::IsEmpty());
}

TEST_F(Calls, AFrozenServerRunsIntoTheDeadlineOrAStopRequest) {
  std::stop_source stop;
  const Connection hasty(server_.address(), {.deadline = 100ms, .connect_timeout = 1h});
  const Connection patient(server_.address(), {.deadline = 1h, .stop = stop.get_token()});
  patient.CreateSession("s", {}, true);
  // A stream has no deadline, so it connects however slow the machine is.
  hasty.Watch(Parse<v1::WatchRequest>("session: 's'"), [](const v1::WatchResponse&) { return false; });

  server_.process().Signal(SIGSTOP);
  siginfo_t stopped{};
  ASSERT_EQ(waitid(P_PID, server_.process().id(), &stopped, WSTOPPED | WNOWAIT), 0);
  EXPECT_THAT([&] { return hasty.ListSessions(); },
              FailsWith(StatusCode::kDeadlineExceeded, "no answer from"));

  auto waiting = std::async(std::launch::async, [&] { return patient.ListSessions(); });
  EXPECT_EQ(waiting.wait_for(100ms), std::future_status::timeout);
  stop.request_stop();
  const auto result = waiting.share();
  EXPECT_THAT([&] { result.get(); }, FailsWith(StatusCode::kCancelled, "cancelled"));
}

TEST_F(Calls, ALongStepCanBeStopped) {
  connection_.CreateSession("s", Room(10), true);
  std::stop_source stop;
  const auto request = Parse<v1::StepRequest>("session: 's' ticks: 1000000000");
  EXPECT_THAT(
      [&] {
        connection_.Step(
            request, [&](const v1::StepResponse&) { stop.request_stop(); }, stop.get_token());
      },
      FailsWith(StatusCode::kCancelled, "cancelled"));
  const auto tick = [&] { return connection_.GetSession("s").info().tick(); };
  EXPECT_TRUE(test::WaitUntil([&] {
    const std::uint64_t before = tick();
    std::this_thread::sleep_for(50ms);
    return tick() == before;
  }));
}

TEST_F(Calls, AStepEndsAtItsEventAndAQueryForeseesIt) {
  connection_.CreateSession("s", Parse<v1::Scene>(R"(
      colliders { sphere { radius: 3 } hollow: true }
      particles { velocity: [0, 0, 7] radius: 0.5 })"),
                            true);
  const v1::Answer answer = connection_.Query(
      "s", Parse<v1::Query>("cast { direction: [0, 0, 1] radius: 0.5 reach { ignore_particle: 1 } }"));
  ASSERT_EQ(answer.route().hits_size(), 1);
  EXPECT_NEAR(answer.route().hits(0).time(), 2.5, 1e-9);

  const v1::StepResponse last =
      connection_.Step(Parse<v1::StepRequest>("session: 's' ticks: 600 until_event {}"));
  EXPECT_EQ(last.stop(), v1::StepResponse::EVENT);
  EXPECT_EQ(last.tick(), 22);
  EXPECT_NEAR(last.stop_event().time(), 2.5 / 7, 1e-9);
}

TEST_F(Calls, ARestoreOrAForkWhoseReplyIsLostTakesEffectOnce) {
  connection_.CreateSession("s", SceneWith(Strip(100'000)), true);
  connection_.Step("s", 7);
  std::stringstream snapshot;
  int chunks = 0;
  connection_.SaveSession("s", [&](std::string_view chunk) {
    snapshot << chunk;
    ++chunks;
  });
  EXPECT_GT(chunks, 1);

  test::Relay relay(server_.address());
  const Connection connection(relay.address(), {.retry_for = test::kTimeout});
  relay.CutAt("restored");
  connection.RestoreSession(Parse<v1::RestoreSessionRequest>("session: 'restored' paused: true"), snapshot);
  relay.CutAt("forked");
  connection.ForkSession(Parse<v1::ForkSessionRequest>("source: 's' session: 'forked' paused: true"));
  EXPECT_EQ(relay.cuts(), 2);
  for (const char* copy : {"restored", "forked"})
    EXPECT_EQ(connection_.GetState(copy).hash(), connection_.GetState("s").hash()) << copy;
}

TEST_F(Calls, ASnapshotThatCannotBeReadMakesNoSession) {
  std::istream broken(nullptr);
  EXPECT_THAT([&] { connection_.RestoreSession(Parse<v1::RestoreSessionRequest>("session: 's'"), broken); },
              FailsWith(StatusCode::kDataLoss, "cannot be read"));
  EXPECT_THAT(connection_.ListSessions(), testing::IsEmpty());
}

TEST_F(Calls, ThePlainStreamRunsUntilTheCallerHasEnough) {
  connection_.CreateSession("s", Room(3));
  std::vector<std::uint64_t> ticks;
  connection_.Watch(Parse<v1::WatchRequest>("session: 's' max_rate: 50"),
                    [&](const v1::WatchResponse& state) {
                      EXPECT_EQ(state.particles_size(), 3);
                      ticks.push_back(state.tick());
                      return ticks.size() < 3;
                    });
  ASSERT_EQ(ticks.size(), 3);
  EXPECT_LT(ticks[0], ticks[2]);
}

}  // namespace
}  // namespace carom::client
