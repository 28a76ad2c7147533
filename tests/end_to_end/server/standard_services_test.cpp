// gRPC's health checks and reflection on a real caromd, with requests written byte by byte.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "tests/end_to_end/server/raw_call.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/server.h"

namespace carom::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Optional;

const std::string kCheck = "/grpc.health.v1.Health/Check";
const std::string kWatch = "/grpc.health.v1.Health/Watch";
const std::string kServing = "\x08\x01";
const std::string kNotServing = "\x08\x02";
const std::string kServiceUnknown = "\x08\x03";

// A message with one field of text.
std::string Text(int field, const std::string& text) {
  return std::string{static_cast<char>(field << 3 | 2), static_cast<char>(text.size())} + text;
}

TEST(Health, CheckKnowsTheServersServicesAndNoOthers) {
  const Server server;
  const Link link = NewLink(server.address());
  const auto check = [&](const std::string& request) {
    RawCall call(link, kCheck, "");
    call.WriteBytes(request);
    const std::string reply = call.Read().value_or("");
    return std::pair(call.Finish().error_code(), reply);
  };
  for (const char* service : {"", "carom.v1.Sessions", "carom.v1.Lobby", "grpc.health.v1.Health"})
    EXPECT_EQ(check(Text(1, service)), std::pair(grpc::OK, kServing)) << service;
  EXPECT_EQ(check(Text(9, "a later field")).second, kServing);
  for (const char* service : {"carom", "carom.v1.sessions", "carom.peer.Matches"})
    EXPECT_EQ(check(Text(1, service)).first, grpc::NOT_FOUND) << service;
  EXPECT_EQ(check("\xff").first, grpc::INVALID_ARGUMENT);
}

TEST(Health, WatchTellsEachChangeUntilTheServerStops) {
  FaultyDisk disk;
  Server server({"--store", disk.store()}, FaultyDisk::environment());
  const Link link = NewLink(server.address());
  RawCall known(link, kWatch, "");
  RawCall unknown(link, kWatch, "");
  known.WriteBytes(Text(1, "carom.v1.Streams"));
  known.WritesDone();
  unknown.WriteBytes(Text(1, "other"));
  EXPECT_EQ(known.Read(), kServing);
  EXPECT_EQ(unknown.Read(), kServiceUnknown);

  disk.Set(DiskFault::kFull);
  Ask(link, kSessions + "CreateSession", "", "session: 's'");
  EXPECT_EQ(known.Read(), kNotServing);
  disk.Set(DiskFault::kNone);
  EXPECT_EQ(known.Read(), kServing);

  server.process().Signal(SIGTERM);
  EXPECT_EQ(known.Read(), kNotServing);
  EXPECT_EQ(unknown.Read(), std::nullopt);
  for (RawCall* call : {&known, &unknown})
    EXPECT_EQ(call->Finish().error_message(), "the server is stopping");
}

TEST(Reflection, BothVersionsListAndDescribeEveryService) {
  enum Question { kFileByName = 3, kFileWithSymbol = 4, kListServices = 7 };
  const Server server;
  for (const std::string version : {"v1", "v1alpha"}) {
    RawCall call(NewLink(server.address()),
                 "/grpc.reflection." + version + ".ServerReflection/ServerReflectionInfo", "");
    const auto ask = [&](Question question, const std::string& text) {
      call.WriteBytes(Text(question, text));
      return call.Read().value_or("");
    };
    for (const char* service :
         {"carom.v1.Sessions", "carom.v1.Meshes", "carom.v1.Assets", "carom.v1.Streams", "carom.v1.Lobby",
          "grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection",
          "grpc.reflection.v1alpha.ServerReflection"}) {
      EXPECT_THAT(ask(kListServices, "*"), HasSubstr(service));
      EXPECT_THAT(ask(kFileWithSymbol, service), HasSubstr(".proto"));
    }
    EXPECT_THAT(ask(kFileWithSymbol, "grpc.health.v1.Health.Watch"), HasSubstr("HealthCheckResponse"));
    EXPECT_THAT(ask(kFileWithSymbol, "carom.v1.Nothing"), HasSubstr("\x08\x05"));
    EXPECT_THAT(ask(kFileByName, "carom/v1/sessions.proto"),
                AllOf(HasSubstr("CreateSessionRequest"), HasSubstr("half_extents")));

    // More than the server lets wait unread.
    for (int i = 0; i < 200; ++i) call.WriteBytes(Text(kFileByName, "carom/v1/sessions.proto"));
    call.WritesDone();
    for (int i = 0; i < 200; ++i) ASSERT_THAT(call.Read(), Optional(HasSubstr("CreateSessionRequest")));
    EXPECT_TRUE(call.Finish().ok());
  }
}

}  // namespace
}  // namespace carom::test
