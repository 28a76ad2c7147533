// Each quota of a real caromd, reached and passed.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <tuple>

#include "server/access/authorizer.h"
#include "server/core/base/status.h"
#include "server/service/host.h"
#include "server/transport/grpc/health.h"
#include "tests/end_to_end/server/fixture.h"
#include "tests/end_to_end/server/http_client.h"
#include "tests/end_to_end/server/raw_call.h"
#include "tests/end_to_end/server/raw_socket.h"
#include "tests/support/credentials.h"

namespace carom::test {
namespace {

using namespace std::chrono_literals;
using ::testing::StartsWith;

MATCHER_P(IsExhausted, words, "") {
  *result_listener << "code " << arg.error_code() << ": " << arg.error_message();
  return arg.error_code() == grpc::RESOURCE_EXHAUSTED && arg.error_message().find(words) != std::string::npos;
}

class Quota : public ::testing::Test {
 protected:
  void Start(std::vector<std::string> flags, const Environment& environment = {{"CAROM_SECRET", kSecret}}) {
    server.emplace(std::move(flags), environment);
    link = Another();
    ASSERT_TRUE(Create("session: 'game' paused: true").ok());
  }

  [[nodiscard]] Link Another() const { return NewLink(server->address()); }
  grpc::Status Create(const std::string& request) {
    return Ask(link, kSessions + "CreateSession", kOperators, request).status;
  }
  static std::string Viewer(const std::string& subject) { return TokenFor("viewer", "game", subject); }

  // Calls until one is refused. Returns that status and how many passed, which is at most a thousand.
  std::pair<grpc::Status, int> CallUntilRefused(const std::function<std::string(int)>& token_of_call) {
    for (int passed = 0;; ++passed) {
      const grpc::Status status = Ask(link, kList, token_of_call(passed)).status;
      if (!status.ok() || passed == 1000) return {status, passed};
    }
  }

  std::optional<Server> server;
  Link link;
};

TEST_F(Quota, SessionsParticlesMeshesAndPlaces) {
  Start({"--max-sessions", "2", "--max-particles", "100", "--max-mesh-memory", "1", "--max-places", "2"});
  EXPECT_THAT(Create("session: 'big' scene { particles { count: 101 spread: [99, 99, 99] } }"),
              IsExhausted("100"));
  EXPECT_TRUE(Create("session: 'full' scene { particles { count: 100 spread: [99, 99, 99] } }").ok());
  EXPECT_THAT(Ask(link, kSessions + "Apply", kOperators, "session: 'full' commands { spawn {} }").status,
              IsExhausted("100"));
  EXPECT_THAT(Create("session: 'third'"), IsExhausted("2 sessions"));

  const auto upload = [&](int vertices) {
    std::string mesh = "triangles: [0, 1, 2] vertices: [0, 0, 0, 1, 0, 0";
    for (int i = 2; i < vertices; ++i) mesh += ", 0, 1, 0";
    return Ask(link, kMeshes + "UploadMesh", kOperators, mesh + "]").status;
  };
  EXPECT_TRUE(upload(40'000).ok());
  EXPECT_THAT(upload(45'000), IsExhausted("mesh"));

  const auto join = [&](const std::string& token) {
    return Ask(link, kLobby + "Join", token, "session: 'game' spectator: true").status;
  };
  EXPECT_TRUE(join(Viewer("")).ok());
  EXPECT_TRUE(join(Viewer("")).ok());
  EXPECT_THAT(join(Viewer("")), IsExhausted("2"));
  EXPECT_TRUE(join(Viewer("ada")).ok());
}

TEST_F(Quota, ConnectionsOfOneClientAndOfAll) {
  Start({"--max-connections", "4", "--max-client-connections", "2"});
  std::vector<Link> links{Another(), Another(), Another(), Another()};
  EXPECT_EQ(Ask(links[0], kList, Viewer("ada")).code(), grpc::OK);
  EXPECT_EQ(Ask(links[1], kList, Viewer("ada")).code(), grpc::OK);
  EXPECT_THAT(Ask(links[2], kList, Viewer("ada")).status, IsExhausted("--max-client-connections"));
  EXPECT_EQ(Ask(links[2], kList, Viewer("bob")).code(), grpc::OK);
  EXPECT_THAT(Ask(links[3], kList, Viewer("bob")).status, IsExhausted("--max-connections"));
  // As behind a proxy, others may share a connection that has been counted.
  EXPECT_EQ(Ask(links[0], kList, Viewer("cy")).code(), grpc::OK);
  EXPECT_EQ(Ask(Another(), kList, kOperators).code(), grpc::OK);

  links[0] = nullptr;
  EXPECT_TRUE(WaitUntil([&] { return Ask(links[3], kList, Viewer("ada")).status.ok(); }));
}

TEST_F(Quota, AConnectionStopsCountingWhenItsTokenExpires) {
  Start({"--max-connections", "2", "--max-client-call-rate", "0"});
  const Link first = Another();
  const Link second = Another();
  EXPECT_EQ(Ask(first, kList, SignToken(ClaimsFor("viewer", "game", "ada", 5s))).code(), grpc::OK);
  EXPECT_THAT(Ask(second, kList, Viewer("bob")).status, IsExhausted("--max-connections"));
  EXPECT_TRUE(WaitUntil([&] { return Ask(second, kList, Viewer("bob")).status.ok(); }));
}

TEST_F(Quota, SilentConnectionsPushOutOnlyEachOther) {
  Start({"--max-connections", "3"});
  const Link players = Another();
  RawCall stream(players, kStreams + "Follow", Viewer("ada"));
  stream.Write("session: 'game' credits: 1");
  ASSERT_TRUE(stream.Read());

  const RawSocket from_elsewhere(server->address(), "127.0.0.2");
  std::deque<RawSocket> crowd;
  while (crowd.size() < 300) crowd.emplace_back(server->address());
  // Connections are accepted in order, so all of those have been by the time this is answered.
  EXPECT_EQ(Ask(Another(), kList, Viewer("bob")).code(), grpc::OK);
  EXPECT_TRUE(WaitUntil([&] { return crowd[40].IsClosed(); }));
  EXPECT_FALSE(crowd.back().IsClosed());
  EXPECT_FALSE(from_elsewhere.IsClosed());
  stream.WritesDone();
  EXPECT_TRUE(stream.Finish().ok());
}

TEST_F(Quota, SilentConnectionsAndCallsAreEndedButQuietStreamsAreNot) {
  Start({});
  RawCall quiet(link, kStreams + "Follow", Viewer("ada"));
  quiet.Write("session: 'game' credits: 1");
  const RawSocket socket(server->address());
  EXPECT_EQ(RawCall(link, kStreams + "Follow", Viewer("ada")).Finish().error_message(),
            "no request came within 10 s");
  EXPECT_TRUE(WaitUntil([&] { return socket.IsClosed(); }));
  quiet.WritesDone();
  EXPECT_TRUE(quiet.Finish().ok());
}

TEST_F(Quota, OneAddressCannotFillTheHttpPort) {
  Start({});
  std::deque<RawSocket> crowd;
  while (crowd.size() < 300) crowd.emplace_back(server->http_address(), "127.0.0.2");
  EXPECT_THAT(HttpGet(server->http_address(), "/healthz"), StartsWith("HTTP/1.1 200"));
}

TEST_F(Quota, OpenCallsOfOneClient) {
  Start({"--max-client-calls", "3"});
  std::deque<RawCall> streams;
  while (streams.size() < 3) {
    streams.emplace_back(link, kStreams + "Watch", Viewer("ada")).Write("session: 'game'");
    ASSERT_TRUE(streams.back().Read());
  }
  EXPECT_THAT(Ask(link, kList, Viewer("ada")).status, IsExhausted("--max-client-calls"));
  EXPECT_EQ(Ask(link, kList, Viewer("bob")).code(), grpc::OK);
  streams.pop_back();
  EXPECT_TRUE(WaitUntil([&] { return Ask(link, kList, Viewer("ada")).status.ok(); }));
}

TEST_F(Quota, CallRateOfOneClientOutlastsItsConnectionAndRecovers) {
  Start({"--max-client-call-rate", "1"});
  const auto [status, passed] = CallUntilRefused([&](int) {
    link = Another();
    return Viewer("ada");
  });
  EXPECT_THAT(status, IsExhausted("--max-client-call-rate"));
  EXPECT_GE(passed, 10);
  EXPECT_EQ(Ask(link, kList, Viewer("bob")).code(), grpc::OK);
  EXPECT_TRUE(WaitUntil([&] { return Ask(link, kList, Viewer("ada")).status.ok(); }));
}

TEST_F(Quota, CallRateOfAllSparesTheOperator) {
  Start({"--max-call-rate", "1"});
  EXPECT_THAT(CallUntilRefused([](int call) { return Viewer(std::to_string(call)); }).first,
              IsExhausted("--max-call-rate"));
  EXPECT_EQ(CallUntilRefused([](int) { return kOperators; }).second, 1000);
}

TEST_F(Quota, MessagesOnOneStreamBeyondOneForEachFrame) {
  Start({"--max-message-rate", "1"});
  ASSERT_TRUE(Create("session: 'live' scene { tick_rate: 500 particles { velocity: [1, 0, 0] } }").ok());
  RawCall stream(link, kStreams + "Follow", TokenFor("viewer", "live"));
  stream.Write("session: 'live' credits: 1");
  for (int frame = 0; frame < 50; ++frame) ASSERT_TRUE(stream.Read() && stream.Write("credits: 1"));
  for (int sent = 0; sent < 1000 && stream.Write("credits: 0"); ++sent) {
  }
  EXPECT_THAT(stream.Finish(), IsExhausted("--max-message-rate"));
}

TEST_F(Quota, OnlyAnAdminsRequestMayBeLarge) {
  Start({});
  const std::string request = "session: 'game' name: '" + std::string(40'000, 'x') + "'";
  EXPECT_THAT(Ask(link, kLobby + "Join", TokenFor("player", "game"), request).status,
              IsExhausted("a player's limit is 32768"));
  EXPECT_EQ(Ask(link, kLobby + "Join", TokenFor("admin", "game"), request).code(), grpc::INVALID_ARGUMENT);
}

TEST_F(Quota, WithoutASecretOnlyALimitThatIsGivenBinds) {
  Start({}, {{"CAROM_MAX_CLIENT_CALL_RATE", "1"}});
  EXPECT_THAT(CallUntilRefused([](int) { return ""; }).first, IsExhausted("--max-client-call-rate"));

  Start({}, {});
  AllowManySockets();
  const auto has_connections = [&](const std::string& count) {
    return HttpGet(server->http_address(), "/metrics").find("\ncarom_connections " + count + "\n") !=
           std::string::npos;
  };
  std::vector<Link> links;
  while (links.size() < 1000) {
    const grpc::Status status = Ask(links.emplace_back(Another()), kList, "").status;
    ASSERT_TRUE(status.ok()) << "link " << links.size() << ": " << status.error_message();
  }
  EXPECT_TRUE(has_connections("1001"));
  links.clear();
  EXPECT_TRUE(WaitUntil([&] { return has_connections("1"); }));
}

TEST_F(Quota, AnIpv6ClientIsKnownByItsAddress) {
  if (ReadFile("/proc/net/if_inet6").find(" lo") == std::string::npos)
    GTEST_SKIP() << "there is no IPv6 loopback";
  Start({"--listen", "[::1]:0", "--max-client-connections", "1"});
  const Link first = Another();
  EXPECT_EQ(Ask(first, kList, Viewer("ada")).code(), grpc::OK);
  EXPECT_THAT(Ask(Another(), kList, Viewer("")).status, IsExhausted("--max-client-connections"));
}

TEST(HealthChecks, ThatStayOpenAreLimitedForEachAddress) {
  server::Host host({});
  const transport::HealthService health(host.monitor, *host.executors.clock, {});
  const auto rule_of = [&](const std::string& name) -> const access::AccessRule& {
    return std::ranges::find(health.methods(), name, &server::Method::name)->rule;
  };
  access::Authorizer authorizer(std::nullopt, {});
  const auto check = [&](const std::string& ip) { return authorizer.Admit(rule_of("Check"), "", {ip, 1}); };
  std::deque<std::shared_ptr<access::CallPermit>> open;
  while (open.size() < 16) open.push_back(check("127.0.0.2"));
  EXPECT_THROW(check("127.0.0.2"), StatusError);
  EXPECT_NO_THROW(check("127.0.0.3"));
  EXPECT_NO_THROW(std::ignore = authorizer.Admit(rule_of("Watch"), "", {"127.0.0.2", 1}));
  open.pop_back();
  EXPECT_NO_THROW(check("127.0.0.2"));
}

}  // namespace
}  // namespace carom::test
