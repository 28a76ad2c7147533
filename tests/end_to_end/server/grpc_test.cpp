// A real caromd, reached with nothing but generated stubs.
#include <gmock/gmock.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <gtest/gtest.h>

#include <csignal>
#include <future>

#include "carom/v1/meshes.grpc.pb.h"
#include "carom/v1/sessions.grpc.pb.h"
#include "carom/v1/streams.grpc.pb.h"
#include "proto/abseil_locks.h"
#include "proto/limits.h"
#include "proto/mesh_hash.h"
#include "tests/end_to_end/server/http_client.h"
#include "tests/end_to_end/server/raw_call.h"
#include "tests/support/from_text.h"
#include "tests/support/server.h"

namespace carom {
namespace {

using grpc::StatusCode;
using test::WaitUntil;
using ::testing::HasSubstr;

const std::string kRoom = "colliders { box { half_extents: [5, 5, 5] } hollow: true }";
const std::string kMonster = R"(colliders { box { half_extents: [0.1, 0.1, 0.1] } hollow: true }
                                particles { count: 100000 speed: 1e6 })";

struct Context : grpc::ClientContext {
  Context() { set_deadline(std::chrono::system_clock::now() + test::kTimeout); }
};

std::shared_ptr<grpc::Channel> Connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  StopSearchForDeadlocks();
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

class Grpc : public ::testing::Test {
 protected:
  explicit Grpc(std::vector<std::string> flags = {}) : server(std::move(flags)) {}

  grpc::Status Create(const std::string& fields) {
    Context context;
    v1::CreateSessionResponse response;
    return sessions.CreateSession(&context, FromText<v1::CreateSessionRequest>(fields), &response);
  }

  // Of the first session by name.
  v1::SessionInfo Info() {
    Context context;
    v1::ListSessionsResponse response;
    EXPECT_TRUE(sessions.ListSessions(&context, {}, &response).ok());
    return response.sessions().at(0);
  }

  // Sends any bytes as the one request of a call, and takes the one reply.
  std::pair<grpc::Status, std::string> CallWithBytes(const std::string& method, const std::string& bytes,
                                                     Context&& context = Context()) {
    const grpc::Slice slice(bytes);
    const grpc::ByteBuffer request(&slice, 1);
    grpc::ByteBuffer response;
    grpc::Status status;
    grpc::CompletionQueue queue;
    const auto call = grpc::GenericStub(channel).PrepareUnaryCall(&context, method, request, &queue);
    call->StartCall();
    call->Finish(&response, &status, &status);
    void* tag = nullptr;
    bool ok = false;
    EXPECT_TRUE(queue.Next(&tag, &ok) && ok);
    grpc::Slice reply;
    if (!response.DumpToSingleSlice(&reply).ok()) return {status, ""};
    return {status, std::string(reply.begin(), reply.end())};
  }

  std::string Metrics() { return test::HttpGet(server.http_address(), "/metrics"); }

  test::Server server;
  std::shared_ptr<grpc::Channel> channel = Connect(server.address());
  v1::Sessions::Stub sessions{channel};
  v1::Meshes::Stub meshes{channel};
  v1::Streams::Stub streams{channel};
};

TEST_F(Grpc, EveryMethodOfTheProtocolIsServed) {
  const std::vector<std::string> methods = test::ProtocolMethods();
  for (const std::string& path : methods) {
    // With an empty request, that stream would never end.
    EXPECT_THAT(CallWithBytes(path, path.ends_with("/WatchSessions") ? "\xff" : "").first.error_code(),
                ::testing::AnyOf(StatusCode::OK, StatusCode::INVALID_ARGUMENT, StatusCode::NOT_FOUND))
        << path;
  }
  EXPECT_GE(methods.size(), 19);
  EXPECT_EQ(CallWithBytes("/carom.v1.Sessions/Nothing", "").first.error_code(), StatusCode::UNIMPLEMENTED);
}

TEST_F(Grpc, RefusalCarriesItsStatusAndMessage) {
  const grpc::Status status = Create("session: 's' scene { particles { radius: -1 } }");
  EXPECT_EQ(status.error_code(), StatusCode::INVALID_ARGUMENT);
  EXPECT_EQ(status.error_message(), "particles[0].radius: -1 is outside the range 1e-06 to 1e+06");
  EXPECT_TRUE(Create("session: 's'").ok());
  EXPECT_EQ(Create("session: 's'").error_code(), StatusCode::ALREADY_EXISTS);
}

TEST_F(Grpc, MalformedAndOversizedRequestsAreRefused) {
  const auto refusal = [&](const std::string& bytes) {
    return CallWithBytes("/carom.v1.Sessions/Apply", bytes).first;
  };
  for (const char* malformed : {"\x0a\x05s", "\x0a\x01\xff", "\x12\x7f\x0a", "\x13", "\xff"}) {
    EXPECT_EQ(refusal(malformed).error_code(), StatusCode::INVALID_ARGUMENT);
  }
  EXPECT_EQ(refusal("\x12\x03\xf8\x7f\x01").error_message(),
            "this server knows no field 2047 of carom.v1.Command");

  std::string empty_commands;
  for (int i = 0; i <= 1'000'000; ++i) empty_commands.append("\x12\x00", 2);
  EXPECT_THAT(refusal(empty_commands).error_message(), HasSubstr("limit of 1000000 messages"));
  EXPECT_EQ(refusal(std::string(kMaxRequestBytes + 1, 'x')).error_code(), StatusCode::RESOURCE_EXHAUSTED);

  Context compressed;
  compressed.set_compression_algorithm(GRPC_COMPRESS_GZIP);
  EXPECT_EQ(CallWithBytes("/carom.v1.Sessions/Apply", std::string(9999, 'x'), std::move(compressed))
                .first.error_code(),
            StatusCode::UNIMPLEMENTED);
  EXPECT_TRUE(Create("session: 's'").ok());
}

TEST_F(Grpc, MeshTravelsBothWaysInChunks) {
  v1::MeshChunk whole;
  for (std::uint32_t i = 0; i < 600'000; ++i) whole.add_vertices(i * 1e-3);
  for (std::uint32_t i = 0; i < 300; ++i) whole.add_triangles(i);
  const std::span vertices(whole.vertices().data(), whole.vertices_size());
  v1::MeshRequest request;
  request.set_hash(MeshHash(vertices, std::span(whole.triangles().data(), whole.triangles_size())));
  v1::MeshInfo info;
  EXPECT_EQ(meshes.FindMesh(std::make_unique<Context>().get(), request, &info).error_code(),
            StatusCode::NOT_FOUND);

  Context upload;
  const auto writer = meshes.UploadMesh(&upload, &info);
  for (std::size_t first = 0; first < vertices.size(); first += 100'000) {
    v1::MeshChunk chunk;
    chunk.mutable_vertices()->Add(vertices.begin() + first, vertices.begin() + first + 100'000);
    if (first == 0) *chunk.mutable_triangles() = whole.triangles();
    ASSERT_TRUE(writer->Write(chunk));
  }
  writer->WritesDone();
  ASSERT_TRUE(writer->Finish().ok());
  EXPECT_EQ(info.hash(), request.hash());
  EXPECT_EQ(info.triangle_count(), 100);
  EXPECT_TRUE(Create("session: 's' scene { colliders { mesh { hash: '" + info.hash() + "' } } }").ok());

  Context download;
  const auto reader = meshes.GetMesh(&download, request);
  v1::MeshChunk received;
  for (v1::MeshChunk chunk; reader->Read(&chunk);) received.MergeFrom(chunk);
  EXPECT_TRUE(reader->Finish().ok());
  EXPECT_TRUE(received.SerializeAsString() == whole.SerializeAsString());
}

TEST_F(Grpc, LargeStateArrivesWholeAndInOrder) {
  ASSERT_TRUE(Create("session: 's' scene { particles { count: 100000 speed: 1 } }").ok());
  Context context;
  const auto reader = sessions.GetState(&context, FromText<v1::GetStateRequest>("session: 's'"));
  std::uint64_t count = 0;
  for (v1::GetStateResponse chunk; reader->Read(&chunk);) {
    for (const v1::Particle& particle : chunk.particles()) ASSERT_EQ(particle.id(), ++count);
  }
  EXPECT_TRUE(reader->Finish().ok());
  EXPECT_EQ(count, 100'000);
}

TEST_F(Grpc, CancelledStepStops) {
  ASSERT_TRUE(Create("session: 's' paused: true").ok());
  Context context;
  const auto reader = sessions.Step(&context, FromText<v1::StepRequest>("session: 's' ticks: 1000000000000"));
  v1::StepResponse progress;
  ASSERT_TRUE(reader->Read(&progress));
  context.TryCancel();

  // Steps are served in turn, so this one ends only if the first has.
  Context next;
  const auto next_reader = sessions.Step(&next, FromText<v1::StepRequest>("session: 's' ticks: 1"));
  ASSERT_TRUE(next_reader->Read(&progress));
  EXPECT_EQ(Info().tick(), progress.tick());
}

TEST_F(Grpc, FollowSendsOneMessageForEachCredit) {
  ASSERT_TRUE(Create("session: 's' scene { particles { velocity: [1, 0, 0] } }").ok());
  Context context;
  const auto stream = streams.Follow(&context);
  stream->Write(FromText<v1::FollowRequest>("session: 's' credits: 2"));
  v1::Frame frame;
  ASSERT_TRUE(stream->Read(&frame) && frame.keyframe() && stream->Read(&frame));
  const std::uint64_t later = frame.tick() + 10;
  ASSERT_TRUE(WaitUntil([&] { return Info().tick() >= later; }));

  stream->Write(FromText<v1::FollowRequest>("credits: 1"));
  stream->WritesDone();
  ASSERT_TRUE(stream->Read(&frame));
  EXPECT_GE(frame.tick(), later);
  EXPECT_FALSE(stream->Read(&frame));
  EXPECT_TRUE(stream->Finish().ok());
  EXPECT_TRUE(WaitUntil([&] { return Info().viewer_count() == 0; }));
}

TEST_F(Grpc, DeletingASessionEndsItsStreams) {
  ASSERT_TRUE(Create("session: 's' paused: true").ok());
  Context context;
  const auto reader = streams.Watch(&context, FromText<v1::WatchRequest>("session: 's'"));
  v1::WatchResponse state;
  ASSERT_TRUE(reader->Read(&state));
  Context deletion;
  v1::DeleteSessionResponse deleted;
  ASSERT_TRUE(
      sessions.DeleteSession(&deletion, FromText<v1::DeleteSessionRequest>("session: 's'"), &deleted).ok());
  EXPECT_FALSE(reader->Read(&state));
  EXPECT_EQ(reader->Finish().error_code(), StatusCode::NOT_FOUND);
}

TEST_F(Grpc, OverloadShowsInInfoLogAndMetrics) {
  ASSERT_TRUE(Create("session: 'monster' scene { " + kMonster + " }").ok());
  EXPECT_TRUE(WaitUntil([&] { return Info().overloaded(); }));
  EXPECT_THAT(Metrics(), HasSubstr("carom_session_overloaded{session=\"monster\"} 1\n"));
  EXPECT_THAT(Metrics(), HasSubstr("carom_session_particles{session=\"monster\"} 100000\n"));
  EXPECT_TRUE(server.Logs(R"("message":"session overloaded","session":"monster")"));
}

TEST_F(Grpc, SigtermStopsItDespiteFrozenViewersAndAMonstrousTick) {
  ASSERT_TRUE(Create("session: 'big' scene { " + kRoom +
                     " particles { count: 200000 speed: 1 } "
                     "pairs { groups: ['default', 'default'] response: PASS } }")
                  .ok());
  ASSERT_TRUE(Create("session: 'monster' scene { " + kMonster + " }").ok());
  Context frozen;
  const auto unread = streams.Watch(&frozen, FromText<v1::WatchRequest>("session: 'big'"));
  Context silent;
  const auto no_request = streams.Follow(&silent);
  Context attentive;
  const auto reader = streams.Follow(&attentive);
  reader->Write(FromText<v1::FollowRequest>("session: 'big' credits: 1"));
  v1::Frame frame;
  ASSERT_TRUE(reader->Read(&frame));
  // The session goes on ticking meanwhile.
  ASSERT_TRUE(WaitUntil([&] { return Info().viewer_count() == 2 && Info().tick() > frame.tick() + 30; }));

  const test::Outcome outcome = server.Stop();
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, HasSubstr(R"("message":"stopped")"));
  EXPECT_FALSE(reader->Read(&frame));
  EXPECT_EQ(reader->Finish().error_code(), StatusCode::UNAVAILABLE);
}

class GrpcOnManyThreads : public Grpc {
 protected:
  GrpcOnManyThreads() : Grpc({"--threads", "9"}) {}
};

TEST_F(GrpcOnManyThreads, ConcurrentClientsLoseNoCommand) {
  constexpr int kClients = 8;
  constexpr int kSpawns = 100;
  ASSERT_TRUE(Create("session: 's' scene { tick_rate: 1000 " + kRoom + " }").ok());
  const auto spawn_each_twice = [&](int client) {
    auto request = FromText<v1::ApplyRequest>("session: 's' commands { spawn { speed: 50 } }");
    for (int i = 0; i < 2 * kSpawns; ++i) {
      request.set_request_id(std::to_string(client * kSpawns + i / 2));
      Context context;
      v1::ApplyResponse response;
      EXPECT_TRUE(sessions.Apply(&context, request, &response).ok());
    }
  };
  std::vector<std::future<void>> clients(kClients);
  for (int client = 0; client < kClients; ++client) {
    clients[client] = std::async(std::launch::async, spawn_each_twice, client);
  }
  for (std::future<void>& client : clients) client.get();
  EXPECT_EQ(Info().particle_count(), kClients * kSpawns);
  EXPECT_TRUE(WaitUntil([&] { return Metrics().find("\ncarom_open_calls 0\n") != std::string::npos; }));
  EXPECT_THAT(Metrics(), HasSubstr("carom_calls_total{code=\"OK\",method=\"Apply\"} 1600\n"));
}

}  // namespace
}  // namespace carom
