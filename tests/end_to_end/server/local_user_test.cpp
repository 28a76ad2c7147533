// Which users of the machine a real caromd without a secret admits.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include <csignal>

#include "tests/end_to_end/server/http_client.h"
#include "tests/end_to_end/server/raw_socket.h"
#include "tests/end_to_end/server/web_socket.h"
#include "tests/support/credentials.h"

namespace carom::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Words = std::vector<std::string>;

constexpr uid_t kRoot = 0;
constexpr uid_t kOwner = 61'001;
constexpr uid_t kNeighbour = 61'002;
constexpr uid_t kNobody = 65'534;

// Runs a command as that user, who may read the build wherever it is.
Words As(uid_t user) {
  return {"setpriv", "--reuid=" + std::to_string(user), "--inh-caps=+dac_override",
          "--ambient-caps=+dac_override", "--pdeathsig=KILL"};
}

// The sockets that this thread opens belong to the user.
class SocketsOf {
 public:
  explicit SocketsOf(uid_t user) { setfsuid(user); }
  SocketsOf(const SocketsOf&) = delete;
  SocketsOf& operator=(const SocketsOf&) = delete;
  ~SocketsOf() { setfsuid(kRoot); }
};

// What the user is told over gRPC, on a WebSocket and at /metrics. Each is empty if they are admitted.
Words RefusalsOf(uid_t user, const Server& server) {
  Words command = As(user);
  command.insert(command.end(), {ProgramPath("carom"), "list", "--server", server.address()});
  const Outcome listed = RunProgram(command);
  const SocketsOf sockets(user);
  const std::string metrics = HttpGet(server.http_address(), "/metrics");
  return {listed.exit_code == 0 ? "" : listed.err,
          WebSocket(server.http_address()).Ask(kSessions + "ListSessions", "").status.error_message(),
          metrics.starts_with("HTTP/1.1 200") ? "" : "status: " + metrics};
}

const auto kAdmitted = ::testing::Each("");

class LocalUsers : public ::testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != kRoot) GTEST_SKIP() << "only root can act as other users";
  }
};

class LocalUsersOn : public LocalUsers, public ::testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(, LocalUsersOn, ::testing::Values("Ipv4", "Ipv6"),
                         [](const auto& test) { return test.param; });

TEST_P(LocalUsersOn, OnlyTheServersOwnUserAndRootAreAdmitted) {
  if (GetParam() == "Ipv6" && ReadFile("/proc/net/if_inet6").find(" lo") == std::string::npos)
    GTEST_SKIP() << "there is no IPv6 loopback";
  const std::string address = GetParam() == "Ipv6" ? "[::1]:0" : "127.0.0.2:0";
  const Server server({"--store", "memory", "--listen", address, "--http", address},
                      {{"CAROM_INSECURE", "1"}}, As(kOwner));
  EXPECT_THAT(RefusalsOf(kOwner, server), kAdmitted);
  EXPECT_THAT(RefusalsOf(kRoot, server), kAdmitted);
  EXPECT_THAT(RefusalsOf(kNeighbour, server),
              ::testing::Each(AllOf(HasSubstr("--allow-user 61002"), HasSubstr("--secret-file"))));
  const SocketsOf sockets(kNeighbour);
  for (const char* probe : {"/livez", "/healthz"})
    EXPECT_THAT(HttpGet(server.http_address(), probe), StartsWith("HTTP/1.1 200"));
}

TEST_F(LocalUsers, MoreAreAdmittedByNameOrNumberAndAllOnlyOnRequest) {
  const Server server({}, {{"CAROM_ALLOW_USER", "nobody, 61001"}});
  EXPECT_THAT(RefusalsOf(kNobody, server), kAdmitted);
  EXPECT_THAT(RefusalsOf(kOwner, server), kAdmitted);
  EXPECT_THAT(RefusalsOf(kNeighbour, server), ::testing::Each(HasSubstr("not user 61002")));

  Server open({"--insecure"});
  EXPECT_THAT(RefusalsOf(kNeighbour, open), kAdmitted);
  EXPECT_THAT(open.Stop().err, HasSubstr("full control"));
}

TEST_F(LocalUsers, WithASecretOnlyTheTokenCounts) {
  const Server server = GuardedServer({"--allow-user", "61001"});
  for (const uid_t user : {kRoot, kOwner})
    EXPECT_THAT(RefusalsOf(user, server), ::testing::Each(HasSubstr("needs a token")));
  const SocketsOf sockets(kNeighbour);
  EXPECT_THAT(HttpGet(server.http_address(), "/metrics", TokenFor("metrics", "*")),
              StartsWith("HTTP/1.1 200"));
}

// The kernel shows such a socket as root's.
TEST_F(LocalUsers, ARequestWhoseSocketHasBeenClosedIsNobodys) {
  Server server({"--log-level", "debug"});
  server.process().Signal(SIGSTOP);
  ASSERT_TRUE(WaitUntil([&] {
    return ReadFile("/proc/" + std::to_string(server.process().id()) + "/stat").find(") T ") !=
           std::string::npos;
  }));
  {
    const SocketsOf sockets(kNeighbour);
    RawSocket(server.http_address()).Send("GET /metrics HTTP/1.1\r\n\r\n");
  }
  server.process().Signal(SIGCONT);
  EXPECT_TRUE(server.Logs("request refused"));
}

// There the server's own user and all others look alike.
TEST_F(LocalUsers, InANamespaceThatMapsNoUserNobodyIsAdmitted) {
  if (RunProgram({"unshare", "--user", "true"}).exit_code != 0)
    GTEST_SKIP() << "there are no user namespaces";
  const Server server({"--store", "memory"}, {}, {"unshare", "--user"});
  EXPECT_THAT(RefusalsOf(kNeighbour, server), ::testing::Each(HasSubstr("cannot tell which user")));
}

}  // namespace
}  // namespace carom::test
