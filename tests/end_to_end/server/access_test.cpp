// Every method, tried with every kind of token on a real caromd.
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "carom/v1/assets.pb.h"
#include "carom/v1/lobby.pb.h"
#include "carom/v1/meshes.pb.h"
#include "carom/v1/sessions.pb.h"
#include "tests/end_to_end/server/http_client.h"
#include "tests/end_to_end/server/raw_call.h"
#include "tests/end_to_end/server/web_socket.h"
#include "tests/support/credentials.h"

namespace carom::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

enum Rank { kViewer, kPlayer, kAdmin };
const std::vector<std::string> kRoles{"viewer", "player", "admin"};

const std::string kScene = "scene { seats { name: 'left' } seats { name: 'right' } }";
const std::string kInput = "inputs { sequence: 1 intent { spawn {} } }";
const std::string kTriangle = "vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0] triangles: [0, 1, 2]";

struct Row {
  std::string method;
  // One that succeeds. $GAME is a session that exists, unless the row makes it; see Fill for the rest.
  std::string request;
  Rank least;
  bool names_a_session = true;
  bool makes_it = false;
  bool needs_every_session = false;
};

const std::vector<Row> kRows{
    {kSessions + "CreateSession", "session: '$GAME'", kAdmin, true, true},
    {kSessions + "ListSessions", "", kViewer, false},
    {kSessions + "WatchSessions", "", kViewer, false},
    {kSessions + "GetSession", "session: '$GAME'", kViewer},
    {kSessions + "DeleteSession", "session: '$GAME'", kAdmin},
    {kSessions + "Apply", "session: '$GAME' commands { spawn {} }", kAdmin},
    {kSessions + "Step", "session: '$GAME' ticks: 1", kAdmin},
    {kSessions + "StepMany", "sessions: '$GAME' ticks: 1", kAdmin, true, false, true},
    {kSessions + "GetState", "session: '$GAME'", kAdmin},
    {kSessions + "Query", "session: '$GAME' queries { cast { origin: [0, 0, 0] direction: [1, 0, 0] } }",
     kAdmin},
    {kSessions + "SaveSession", "session: '$GAME'", kAdmin},
    {kSessions + "RestoreSession", "session: '$GAME' chunk: '$SNAPSHOT'", kAdmin, true, true},
    {kSessions + "ForkSession", "source: '$MATCH' session: '$GAME'", kAdmin, true, true},
    {kSessions + "VerifySession", "session: '$GAME'", kAdmin},
    {kSessions + "GetViewerPage", "session: '$GAME'", kAdmin},
    {kMeshes + "UploadMesh", kTriangle, kAdmin, false},
    {kMeshes + "FindMesh", "hash: '$HASH'", kViewer, false},
    {kMeshes + "GetMesh", "hash: '$HASH'", kViewer, false},
    {kAssets + "UploadAsset", "data: 'art'", kAdmin, false},
    {kAssets + "FindAsset", "hash: '$ASSET'", kViewer, false},
    {kAssets + "GetAsset", "hash: '$ASSET'", kViewer, false},
    {kStreams + "Follow", "session: '$GAME' credits: 1", kViewer},
    {kStreams + "Follow", "session: '$GAME' credits: 1 key: '$KEY' " + kInput, kPlayer},
    {kStreams + "Watch", "session: '$GAME'", kViewer},
    {kLobby + "Join", "session: '$GAME' spectator: true", kViewer},
    {kLobby + "Join", "session: '$GAME'", kPlayer},
    {kLobby + "JoinOrCreate", "session: '$GAME'", kPlayer},
    {kLobby + "JoinOrCreate", "session: '$GAME' " + kScene, kAdmin},
    {kLobby + "Leave", "session: '$GAME' key: '$KEY'", kViewer},
    {kLobby + "Leave", "session: '$GAME' member: 1", kAdmin},
    {kLobby + "Ready", "session: '$GAME' key: '$KEY'", kPlayer},
};

struct Caller {
  std::string description;
  std::string token;
  grpc::StatusCode expected;
};

std::vector<Caller> CallersOf(const Row& row, const std::string& game) {
  const std::string claims = ClaimsFor("admin", "*");
  const std::string viewers = TokenFor("viewer", game);
  const std::string unsigned_token = Base64Url(R"({"alg":"none"})") + "." + Base64Url(claims) + ".";
  const std::string altered =
      Base64Url(kHs256Header) + "." + Base64Url(claims) + viewers.substr(viewers.rfind('.'));
  std::vector<Caller> callers{
      {"no token", "", grpc::UNAUTHENTICATED},
      {"an expired token", SignToken(ClaimsFor("admin", "*", "", -1s)), grpc::UNAUTHENTICATED},
      {"the wrong key", SignToken(claims, std::string(32, 'k')), grpc::UNAUTHENTICATED},
      {"alg none", unsigned_token, grpc::UNAUTHENTICATED},
      {"an altered payload", altered, grpc::UNAUTHENTICATED},
      {"the role metrics", TokenFor("metrics", "*"), grpc::PERMISSION_DENIED}};
  for (const Rank rank : {kViewer, kPlayer, kAdmin}) {
    const auto add = [&](const std::string& scope, bool covers) {
      const bool allowed = rank >= row.least && (covers || !row.names_a_session);
      callers.push_back({kRoles[rank] + " for " + scope, TokenFor(kRoles[rank], scope),
                         allowed ? grpc::OK : grpc::PERMISSION_DENIED});
    };
    add("*", true);
    add(game, !row.needs_every_session);
    add("other", false);
    add(game.substr(0, game.size() - 1), false);
    add(game + "~match", false);
  }
  return callers;
}

class Access : public ::testing::Test {
 protected:
  template <typename Response>
  Response AsOperator(const std::string& method, const std::string& request) {
    const Reply reply = Ask(link, method, operators, request);
    Response response;
    if (!reply.status.ok() || !response.ParseFromString(reply.bytes)) {
      throw std::runtime_error(method + ": " + reply.status.error_message());
    }
    return response;
  }

  void Create(const std::string& name) {
    AsOperator<v1::CreateSessionResponse>(kSessions + "CreateSession",
                                          "session: '" + name + "' paused: true " + kScene);
  }

  // Makes what the request needs, and puts in the names.
  std::string Fill(const Row& row, const std::string& game) {
    const std::string session = "session: '" + game + "'";
    const auto needs = [&](const char* word) { return row.request.find(word) != std::string::npos; };
    std::map<std::string, std::string> words{{"$GAME", game}};
    Create(game);
    if (needs("$KEY") || needs("member:"))
      words["$KEY"] = AsOperator<v1::Ticket>(kLobby + "Join", session).key();
    if (row.method == kLobby + "Ready")
      AsOperator<v1::ApplyResponse>(kSessions + "Apply", session + " commands { end_round {} }");
    if (needs("$MATCH")) words["$MATCH"] = AsOperator<v1::Ticket>(kLobby + "JoinOrCreate", session).session();
    if (needs("$HASH")) words["$HASH"] = AsOperator<v1::MeshInfo>(kMeshes + "UploadMesh", kTriangle).hash();
    if (needs("$ASSET"))
      words["$ASSET"] = AsOperator<v1::AssetInfo>(kAssets + "UploadAsset", "data: 'art'").hash();
    if (needs("$SNAPSHOT")) words["$SNAPSHOT"] = absl::CEscape(Snapshot(session));
    if (row.makes_it) AsOperator<v1::DeleteSessionResponse>(kSessions + "DeleteSession", session);
    return absl::StrReplaceAll(row.request, words);
  }

  std::string Snapshot(const std::string& request) {
    RawCall call(link, kSessions + "SaveSession", operators);
    call.Write(request);
    std::string file;
    v1::SaveSessionResponse response;
    for (auto bytes = call.Read(); bytes && response.ParseFromString(*bytes); bytes = call.Read())
      file += response.chunk();
    return file;
  }

  std::vector<std::string> Listed(const std::string& token) {
    v1::ListSessionsResponse response;
    EXPECT_TRUE(response.ParseFromString(Ask(link, kSessions + "ListSessions", token).bytes));
    std::vector<std::string> names;
    for (const v1::SessionInfo& info : response.sessions()) names.push_back(info.name());
    return names;
  }

  // Enough to tell whether a call has made, deleted, stepped, changed or joined it.
  std::string Condition(const std::string& game) {
    v1::GetSessionResponse state;
    const Reply reply = Ask(link, kSessions + "GetSession", operators, "session: '" + game + "'");
    EXPECT_TRUE(state.ParseFromString(reply.bytes));
    return ::testing::PrintToString(std::tuple(Listed(TokenFor("admin", game, game)), state.info().tick(),
                                               state.info().particle_count(), state.members_size()));
  }

  Server server = GuardedServer({"--log-level", "debug", "--max-client-call-rate", "0"});
  Link link = NewLink(server.address());
  const std::string operators = TokenFor("admin", "*", "operator");
};

TEST(AccessTable, HasARowForEveryMethod) {
  std::set<std::string> methods;
  for (const Row& row : kRows) methods.insert(row.method);
  EXPECT_THAT(methods, ::testing::UnorderedElementsAreArray(ProtocolMethods()));
}

class AccessOver : public Access, public ::testing::WithParamInterface<std::string> {
 protected:
  Reply Try(const std::string& method, const std::string& token, const std::string& request) {
    return GetParam() == "Grpc" ? Ask(link, method, token, request)
                                : WebSocket(server.http_address()).Ask(method, token, request);
  }
};

INSTANTIATE_TEST_SUITE_P(, AccessOver, ::testing::Values("Grpc", "WebSocket"),
                         [](const auto& test) { return test.param; });

TEST_P(AccessOver, EveryMethodWithEveryToken) {
  int games = 0;
  std::vector<std::string> secrets{kSecret};
  for (const Row& row : kRows) {
    for (std::size_t i = 0; i < CallersOf(row, "game").size(); ++i) {
      const std::string game = "game" + std::to_string(++games);
      const std::string request = Fill(row, game);
      const Caller caller = CallersOf(row, game)[i];
      SCOPED_TRACE(row.method + " { " + row.request + " } with " + caller.description);
      const std::string before = Condition(game);
      const Reply reply = Try(row.method, caller.token, request);
      EXPECT_EQ(reply.code(), caller.expected) << reply.status.error_message();
      if (caller.expected != grpc::OK) {
        EXPECT_EQ(Condition(game), before);
      }
      if (caller.token.empty()) continue;
      secrets.push_back(caller.token.substr(caller.token.size() - 20));
      EXPECT_THAT(reply.status.error_message(), Not(HasSubstr(secrets.back())));
    }
  }
  const std::string log = server.Stop().err;
  EXPECT_NE(log.find(R"("message":"call failed")"), std::string::npos);
  for (const std::string& secret : secrets) EXPECT_EQ(log.find(secret), std::string::npos) << secret;
}

TEST_F(Access, ForkNeedsTheTokenToCoverBothNames) {
  Create("mine");
  Create("theirs");
  const auto fork = [&](const std::string& names) {
    return Ask(link, kSessions + "ForkSession", TokenFor("admin", "mine"), names).status.error_message();
  };
  EXPECT_EQ(fork("source: 'theirs' session: 'mine'"), R"(source: the token is for "mine", not for "theirs")");
  EXPECT_EQ(fork("source: 'mine' session: 'copy'"), R"(session: the token is for "mine", not for "copy")");
}

TEST_F(Access, AGamesTokenCoversItsMatchesAndAMatchsTokenOnlyThatOne) {
  Create("game");
  Create("gamer");
  const std::string match = AsOperator<v1::Ticket>(kLobby + "JoinOrCreate", "session: 'game'").session();
  EXPECT_THAT(Listed(TokenFor("viewer", "game")), ElementsAre("game", match));
  EXPECT_THAT(Listed(TokenFor("viewer", match)), ElementsAre(match));
  const std::string request = "session: '" + match + "'";
  EXPECT_EQ(Ask(link, kSessions + "GetSession", TokenFor("viewer", "game"), request).code(), grpc::OK);
  EXPECT_EQ(Ask(link, kLobby + "Join", TokenFor("player", match), request).code(), grpc::OK);
  EXPECT_EQ(Ask(link, kLobby + "JoinOrCreate", TokenFor("player", match), request).code(),
            grpc::PERMISSION_DENIED);
}

TEST_F(Access, AViewerCannotSendInputsLaterInAStream) {
  Create("game");
  RawCall call(link, kStreams + "Follow", TokenFor("viewer", "game"));
  call.Write("session: 'game' credits: 4");
  ASSERT_TRUE(call.Read());
  call.Write(kInput);
  EXPECT_EQ(call.Finish().error_message(),
            R"(Follow with "inputs" needs the role player, but the token has viewer)");
}

TEST_F(Access, ACallIsRefusedBeforeItsRequestComes) {
  EXPECT_EQ(RawCall(link, kMeshes + "UploadMesh", "").Finish().error_code(), grpc::UNAUTHENTICATED);
  EXPECT_EQ(RawCall(link, kMeshes + "UploadMesh", TokenFor("player", "*")).Finish().error_code(),
            grpc::PERMISSION_DENIED);
  EXPECT_THAT(RawCall(link, kMeshes + "UploadMesh", operators, "").Finish().error_message(),
              HasSubstr("Bearer TOKEN"));
  RawCall lower_case(link, kSessions + "ListSessions", operators, "bearer  ");
  lower_case.Write("");
  EXPECT_TRUE(lower_case.Finish().ok());
}

TEST_F(Access, AStreamEndsWhenItsTokenExpires) {
  Create("game");
  RawCall call(link, kStreams + "Follow", SignToken(ClaimsFor("viewer", "game", "", 5s)));
  call.Write("session: 'game' credits: 1");
  ASSERT_TRUE(call.Read());
  const grpc::Status status = call.Finish();
  EXPECT_EQ(status.error_code(), grpc::UNAUTHENTICATED);
  EXPECT_EQ(status.error_message(), "the token has expired");
}

TEST_F(Access, AStreamOutlivesItsTokenWithAFreshOneOverEitherTransport) {
  Create("game");
  const std::string brief = SignToken(ClaimsFor("viewer", "game", "ann", 5s));
  const std::string first = "session: 'game' credits: 9";
  const std::string renewal = "token: '" + TokenFor("viewer", "game", "ann") + "'";
  RawCall renewed(link, kStreams + "Follow", brief), lapsing(link, kStreams + "Follow", brief);
  WebSocket socket(server.http_address());
  const std::uint32_t stream = socket.Begin(kStreams + "Follow", brief, first);
  for (RawCall* call : {&renewed, &lapsing}) ASSERT_TRUE(call->Write(first) && call->Read());
  ASSERT_TRUE(socket.Read(stream).value().has_message());
  renewed.Write(renewal);
  socket.Write(stream, renewal);

  EXPECT_EQ(lapsing.Finish().error_message(), "the token has expired");
  AsOperator<v1::DeleteSessionResponse>(kSessions + "DeleteSession", "session: 'game'");
  EXPECT_EQ(renewed.Finish().error_code(), grpc::NOT_FOUND);
  EXPECT_EQ(socket.Finish(stream).error_code(), grpc::NOT_FOUND);
}

TEST_F(Access, AFreshTokenThatIsBadOrAnothersEndsTheStream) {
  Create("game");
  for (const auto& [token, code] : std::vector<std::pair<std::string, grpc::StatusCode>>{
           {"no token", grpc::UNAUTHENTICATED},
           {SignToken(ClaimsFor("viewer", "game", "ann", -1s)), grpc::UNAUTHENTICATED},
           {TokenFor("admin", "game", "ann"), grpc::PERMISSION_DENIED},
           {TokenFor("viewer", "*", "ann"), grpc::PERMISSION_DENIED},
           {TokenFor("viewer", "game", "bob"), grpc::PERMISSION_DENIED}}) {
    RawCall call(link, kStreams + "Follow", TokenFor("viewer", "game", "ann"));
    ASSERT_TRUE(call.Write("session: 'game' credits: 1") && call.Read());
    call.Write("token: '" + token + "'");
    const grpc::Status status = call.Finish();
    EXPECT_EQ(status.error_code(), code) << status.error_message();
  }
}

TEST_F(Access, ANameInTheTokenWinsAndStaysTextInTheLogWhichHasNoKeys) {
  Create("game");
  const std::string token =
      SignToken(R"({"role":"player","session":"game","exp":4102444800,"name":"\"}{\\n"})");
  v1::Ticket ticket;
  ASSERT_TRUE(ticket.ParseFromString(Ask(link, kLobby + "Join", token, "session: 'game' name: 'Eve'").bytes));
  EXPECT_EQ(ticket.member().name(), R"("}{\n)");

  const std::string with_key = "session: 'game' key: '" + ticket.key() + "'";
  EXPECT_EQ(Ask(link, kLobby + "Leave", token, with_key).code(), grpc::OK);
  const Reply stale = Ask(link, kStreams + "Follow", token, with_key + " credits: 1");
  EXPECT_EQ(stale.code(), grpc::FAILED_PRECONDITION);
  const std::string log = server.Stop().err;
  EXPECT_THAT(log, HasSubstr(R"("name":"\"}{\\n")"));
  EXPECT_THAT(log + stale.status.error_message(), Not(HasSubstr(ticket.key())));
}

TEST_F(Access, HealthIsOpenMetricsNeedTheirRoleAndReflectionIsOff) {
  for (const char* method : {"/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch"})
    EXPECT_EQ(Ask(link, method, "").bytes, "\x08\x01") << method;
  for (const char* method :
       {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
        "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", "/carom.v1.Sessions/Nothing"}) {
    EXPECT_EQ(Ask(link, method, "").code(), grpc::UNIMPLEMENTED) << method;
  }
  const std::string& http = server.http_address();
  EXPECT_THAT(HttpGet(http, "/healthz"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(HttpGet(http, "/metrics"),
              ::testing::AllOf(StartsWith("HTTP/1.1 401"), HasSubstr("WWW-Authenticate: Bearer")));
  EXPECT_THAT(HttpGet(http, "/metrics", operators + "x"), StartsWith("HTTP/1.1 401"));
  EXPECT_THAT(HttpGet(http, "/metrics", TokenFor("player", "*")), StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(HttpGet(http, "/metrics", TokenFor("admin", "game")), StartsWith("HTTP/1.1 403"));
  for (const std::string& token : {operators, TokenFor("metrics", "*")})
    EXPECT_THAT(HttpGet(http, "/metrics", token), HasSubstr("\ncarom_sessions 0\n"));
}

}  // namespace
}  // namespace carom::test
