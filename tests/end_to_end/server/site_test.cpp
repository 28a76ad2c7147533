// The files on the HTTP port of a real caromd, and what keeps other sites from using it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/end_to_end/server/http_client.h"
#include "tests/end_to_end/server/web_socket.h"
#include "tests/support/credentials.h"

namespace carom::test {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

const auto kAccepted = StartsWith("HTTP/1.1 101");

auto Refused(const char* flag) { return AllOf(StartsWith("HTTP/1.1 403"), HasSubstr(flag)); }

std::string Get(const Server& server, const std::string& path, const std::string& header) {
  return HttpExchange(server.http_address(), "GET " + path + " HTTP/1.1\r\n" + header + "\r\n\r\n");
}

std::string Greeting(const Server& server, const std::string& host, const std::string& origin) {
  return WebSocket(server.http_address(), "Host: " + host + "\r\nOrigin: " + origin + "\r\n").greeting();
}

class Site : public ::testing::Test {
 protected:
  static std::string Fill(const TempFolder& folder) {
    folder.Write("web/index.html", "the page");
    folder.Write("web/code/main.js", "plain");
    folder.Write("web/code/main.js.gz", "packed");
    folder.Write("web/Große Karte.PNG", "picture");
    folder.Write("web/key.pem", "private");
    folder.Write("web/.hidden/notes.txt", "private");
    folder.Write("outside.txt", "private");
    return folder.path() / "web";
  }

  TempFolder folder;
  Server server{{"--web-root", Fill(folder)}};
};

TEST_F(Site, PagesComeWithAPolicyThatAllowsOnlyTheirOwnFiles) {
  for (const char* path : {"/", "/index.html", "/?session=a/b"}) {
    EXPECT_THAT(
        HttpGet(server.http_address(), path),
        AllOf(StartsWith("HTTP/1.1 200"), HasSubstr("Content-Type: text/html"), EndsWith("the page"),
              HasSubstr("Content-Security-Policy: default-src 'none'; script-src 'self' 'wasm-unsafe-eval';"),
              HasSubstr("frame-ancestors 'none'"), HasSubstr("nosniff"), Not(HasSubstr("'unsafe"))));
  }
  EXPECT_THAT(HttpGet(server.http_address(), "/Gro%C3%9Fe%20Karte.PNG"),
              AllOf(HasSubstr("image/png"), EndsWith("picture")));
}

TEST_F(Site, NothingElseOnTheDiskCanBeHad) {
  for (const char* path : {"/key.pem", "/../outside.txt", "/%2e%2e/outside.txt", "/code/../../outside.txt",
                           "/.hidden/notes.txt", "/code", "/code/", "/%", "//", "/index.html%00"}) {
    EXPECT_THAT(HttpGet(server.http_address(), path), StartsWith("HTTP/1.1 40")) << path;
  }
}

TEST_F(Site, AFileIsPackedForThoseWhoTakeThatAndNotSentTwice) {
  const auto with = [&](const std::string& header) { return Get(server, "/code/main.js", header); };
  EXPECT_THAT(with("Accept-Encoding: br, GZIP;q=0.5"),
              AllOf(HasSubstr("Content-Encoding: gzip"), EndsWith("packed")));
  for (const char* header : {"Accept-Encoding: gzip;q=0.0", "Accept-Encoding: br", "Accept: */*"})
    EXPECT_THAT(with(header), AllOf(Not(HasSubstr("Content-Encoding")), EndsWith("plain")));

  const std::string response = with("Accept: */*");
  const std::size_t start = response.find("ETag: ") + 6;
  const std::string tag = response.substr(start, response.find('\r', start) - start);
  EXPECT_THAT(with("If-None-Match: " + tag), AllOf(StartsWith("HTTP/1.1 304"), EndsWith("\r\n\r\n")));
  EXPECT_THAT(Get(server, "/", "If-None-Match: " + tag), EndsWith("the page"));
}

TEST(Guard, OnlyTheServersOwnPagesMayOpenASocket) {
  const Server server;
  for (const std::string host : {"127.0.0.1:7451", "localhost:7451", "[::1]:7451", "192.0.2.7", "LocalHost"})
    EXPECT_THAT(Greeting(server, host, "http://" + host), kAccepted) << host;
  EXPECT_THAT(Greeting(server, "localhost:443", "https://localhost"), kAccepted);
  for (const char* origin : {"http://other.example", "http://localhost:7452", "http://localhost", "null",
                             "http://localhost:7451.other.example", "http://localhost:7451@other.example",
                             "file://", "http://127.0.0.1:7451", "ftp://localhost:7451"}) {
    EXPECT_THAT(Greeting(server, "localhost:7451", origin), Refused("--allow-origin")) << origin;
  }
  EXPECT_THAT(HttpGet(server.http_address(), "/socket"), StartsWith("HTTP/1.1 426"));
}

TEST(Guard, ANameThatASitePointsAtThisMachineGetsOnlyItsHealth) {
  const Server server;
  for (const std::string host :
       {"other.example:7451", "localhost.other.example", "127.0.0.1.other.example"}) {
    EXPECT_THAT(Greeting(server, host, "http://" + host), Refused("--allow-host"));
    EXPECT_THAT(Get(server, "/", "Host: " + host), Refused("--allow-host"));
    EXPECT_THAT(Get(server, "/metrics", "Host: " + host), Refused("--allow-host"));
    EXPECT_THAT(Get(server, "/healthz", "Host: " + host), EndsWith("ok\n"));
  }
}

TEST(Guard, FlagsAddNamesAndSitesHoweverTheyAreTyped) {
  const Server server({"--allow-host", "Desk.Example:7451"},
                      {{"CAROM_ALLOW_ORIGIN", "HTTPS://Game.Example:443/, http://localhost:5173"}});
  EXPECT_THAT(Greeting(server, "desk.example", "http://desk.example"), kAccepted);
  EXPECT_THAT(Greeting(server, "localhost", "https://game.example"), kAccepted);
  EXPECT_THAT(Greeting(server, "localhost", "http://localhost:5173"), kAccepted);
  EXPECT_THAT(Greeting(server, "localhost", "http://game.example"), Refused("--allow-origin"));
  EXPECT_THAT(Greeting(server, "game.example", "https://game.example"), Refused("--allow-host"));
}

TEST(Guard, APublicServerGoesByAnyNameAndMayAllowAnySite) {
  const Server own = GuardedServer({"--tls-proxy"});
  EXPECT_THAT(Greeting(own, "game.example", "https://game.example"), kAccepted);
  EXPECT_THAT(Greeting(own, "game.example", "https://other.example"), Refused("--allow-origin"));
  const Server open = GuardedServer({"--allow-origin", "*"});
  EXPECT_THAT(Greeting(open, "localhost", "https://other.example"), kAccepted);
}

TEST(Guard, BadFlagsAreExplained) {
  const auto refusal = [](const char* flag, const char* value) {
    const Outcome outcome = RunProgram({ProgramPath("caromd"), "--store", "memory", "--listen", "127.0.0.1:0",
                                        "--http", "127.0.0.1:0", flag, value});
    EXPECT_EQ(outcome.exit_code, 2);
    return outcome.err;
  };
  EXPECT_THAT(refusal("--allow-origin", "*"), HasSubstr("needs a secret"));
  for (const char* origin : {"game.example", "localhost:5173", "https://game.example/play"})
    EXPECT_THAT(refusal("--allow-origin", origin), HasSubstr("is not like https://"));
  EXPECT_THAT(refusal("--allow-host", "https://desk.example"), HasSubstr("is not like desk."));
  EXPECT_THAT(refusal("--web-root", "no-such-folder"), HasSubstr("--web-root"));
}

}  // namespace
}  // namespace carom::test
