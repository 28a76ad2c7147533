// Connections that idle, dawdle or send far too much, and those that a real caromd must serve meanwhile.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "tests/end_to_end/server/http_client.h"
#include "tests/end_to_end/server/raw_call.h"
#include "tests/end_to_end/server/raw_socket.h"
#include "tests/support/credentials.h"

namespace carom::test {
namespace {

using namespace std::string_literals;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

void ExpectProbesAnswered(const Server& server) {
  for (const char* path : {"/livez", "/healthz"})
    EXPECT_THAT(HttpGet(server.http_address(), path), EndsWith("\r\n\r\nok\n")) << path;
}

TEST(Probes, AreAnsweredAmongIdleAndSlowConnectionsFromAnyAddress) {
  AllowManySockets();
  const Server server;
  for (const int addresses : {1, 250}) {
    std::deque<RawSocket> crowd;
    for (int i = 0; i < 1300; ++i) {
      const std::string from = "127.0.0." + std::to_string(1 + i % addresses);
      crowd.emplace_back(server.http_address(), from.c_str())
          .Send(i % 2 == 0 ? "" : "GET /livez HTTP/1.1\r\n");
    }
    ExpectProbesAnswered(server);
  }
}

TEST(Probes, AreAnsweredOverTlsAmongUnfinishedHandshakes) {
  AllowManySockets();
  const SelfSigned files;
  const Server server(files.Flags());
  std::deque<RawSocket> crowd;
  while (crowd.size() < 1100) crowd.emplace_back(server.http_address());
  EXPECT_THAT(HttpsGet(server.http_address(), files.certificate(), "/livez"), EndsWith("ok\n"));
}

TEST(Probes, AreAnsweredAmongThoseWhoDoNotRead) {
  const TempFolder site;
  site.Write("large.txt", std::string(std::size_t{1} << 20, 'x'));
  const Server server({"--web-root", site.path()});
  std::deque<RawSocket> crowd;
  while (crowd.size() < 300)
    crowd.emplace_back(server.http_address()).Send("GET /large.txt HTTP/1.1\r\n\r\n");
  ExpectProbesAnswered(server);
}

TEST(Probes, AreAnsweredByAServerWithFewDescriptors) {
  const Server server({}, {}, {"prlimit", "--nofile=200"});
  std::deque<RawSocket> crowd;
  while (crowd.size() < 400) crowd.emplace_back(server.http_address());
  ExpectProbesAnswered(server);
  EXPECT_EQ(Ask(NewLink(server.address()), kSessions + "ListSessions", "").code(), grpc::OK);
}

// HTTP/2 and HPACK, from RFC 9113 and RFC 7541.
enum FrameType : char {
  kData = 0,
  kHeaders = 1,
  kSettings = 4,
  kPing = 6,
  kWindowUpdate = 8,
  kContinuation = 9
};
constexpr char kEndStream = 1;
constexpr char kAck = 1;
constexpr char kEndHeaders = 4;
constexpr std::size_t kFrameHeaderBytes = 9;
constexpr std::size_t kFrameBytes = 16'384;

std::string BigEndian(std::size_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
          static_cast<char>(number)};
}

std::size_t NumberIn(const std::string& bytes, std::size_t start, std::size_t size) {
  std::size_t number = 0;
  for (const char byte : bytes.substr(start, size)) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

std::string Frame(FrameType type, char flags, std::size_t stream, const std::string& payload) {
  return BigEndian(payload.size()).substr(1) + std::string{type, flags} + BigEndian(stream) + payload;
}

std::string Length(std::size_t length) {
  if (length < 127) return {static_cast<char>(length)};
  std::string bytes = "\x7f";
  for (length -= 127; length >= 128; length >>= 7) bytes += static_cast<char>(length | 128);
  return bytes + static_cast<char>(length);
}

std::string Field(const std::string& name, const std::string& value) {
  return '\0' + Length(name.size()) + name + Length(value.size()) + value;
}

std::string Preface() { return "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + Frame(kSettings, 0, 0, ""); }

std::string Call(const std::string& path, const std::string& token, std::size_t stream = 1) {
  return Frame(kHeaders, kEndHeaders, stream,
               Field(":method", "POST") + Field(":scheme", "http") + Field(":path", path) +
                   Field(":authority", "test") + Field("content-type", "application/grpc") +
                   Field("te", "trailers") + Field("authorization", "Bearer " + token));
}

// The first `kibibytes` of a header of 15 MiB.
std::string UnfinishedHeader(std::size_t kibibytes) {
  std::string frames = Frame(kHeaders, 0, 3, "\0\x01x"s + Length(15 << 20));
  while (frames.size() < kibibytes << 10) frames += Frame(kContinuation, 0, 3, std::string(kFrameBytes, 'x'));
  return frames;
}

class Oversized : public ::testing::Test {
 protected:
  static constexpr const char* kCheck = "/grpc.health.v1.Health/Check";
  static constexpr const char* kComplaint = "connection closed for an oversized header or request";

  void ExpectClosedForItsSize(const RawSocket& socket) {
    EXPECT_TRUE(
        WaitUntil([&] { return socket.IsClosed() && server.Log().find(kComplaint) != std::string::npos; }));
  }

  // Returns whether the server has sent the text so many times before closing the connection.
  static bool Await(const RawSocket& socket, const std::string& text, int times = 1) {
    for (std::string replies; times > 0;) {
      if (const std::size_t found = replies.find(text); found != std::string::npos) {
        replies.erase(0, found + text.size());
        --times;
        continue;
      }
      const std::string more = socket.Receive();
      if (more.empty()) return false;
      replies += more;
    }
    return true;
  }

  Server server = GuardedServer({"--log-level", "debug"});
};

TEST_F(Oversized, AHeaderWithoutATokenIsCutOffEarly) {
  const RawSocket socket(server.address());
  socket.Send(Preface() + UnfinishedHeader(300));
  ExpectClosedForItsSize(socket);
}

TEST_F(Oversized, SoIsAHealthCheck) {
  const Link link = NewLink(server.address());
  RawCall call(link, "/grpc.health.v1.Health/Check", "");
  call.WriteBytes(std::string(std::size_t{15} << 20, 'x'));
  EXPECT_FALSE(call.Finish().ok());
  EXPECT_TRUE(server.Logs(kComplaint));
}

TEST_F(Oversized, SoIsAViewersHeader) {
  const RawSocket socket(server.address());
  socket.Send(Preface() + Call(kSessions + "ListSessions", TokenFor("viewer", "*")) +
              Frame(kData, kEndStream, 1, std::string(5, '\0')));
  ASSERT_TRUE(Await(socket, "grpc-status"));
  socket.Send(UnfinishedHeader(1200));
  ExpectClosedForItsSize(socket);
}

TEST_F(Oversized, SoIsAHealthCheckAmongTinyCalls) {
  // Puts the fields of a call in HPACK's table, so that each takes one byte from then on.
  std::string fields;
  for (const auto& [name, value] : {std::pair{":method", "POST"s},
                                    {":scheme", "http"},
                                    {":path", kSessions + "ListSessions"},
                                    {":authority", "test"},
                                    {"content-type", "application/grpc"},
                                    {"te", "trailers"}}) {
    fields += '\x40' + Field(name, value).substr(1);
  }
  const RawSocket socket(server.address());
  socket.Send(Preface() + Call(kCheck, "") + Frame(kData, 0, 1, '\0' + BigEndian(15 << 20)) +
              Frame(kHeaders, kEndHeaders, 3, fields));
  std::size_t stream = 3;
  bool is_open = Await(socket, "grpc-message");
  for (std::size_t sent = 0; is_open && sent < 6 << 20; sent += kFrameBytes) {
    constexpr int kCalls = 80;
    std::string frames = Frame(kData, 0, 1, std::string(kFrameBytes, 'x'));
    for (int i = 0; i < kCalls; ++i)
      frames += Frame(kHeaders, kEndHeaders | kEndStream, stream += 2, "\xc3\xc2\xc1\xc0\xbf\xbe");
    socket.Send(frames);
    is_open = Await(socket, "grpc-message", kCalls);
  }
  EXPECT_FALSE(is_open);
  ExpectClosedForItsSize(socket);
}

// As from a proxy, all of whose clients have bad tokens or ask for what the server lacks.
TEST_F(Oversized, RefusedCallsWithLongHeadersAreNotTakenForOne) {
  const std::string token(4000, 'x');
  for (const std::string& path : {kSessions + "ListSessions", "/no.Such/Method"s}) {
    const Link link = NewLink(server.address());
    for (int i = 0; i < 1200; ++i) {
      const grpc::StatusCode code = RawCall(link, path, token + std::to_string(i)).Finish().error_code();
      ASSERT_THAT(code, ::testing::AnyOf(grpc::UNAUTHENTICATED, grpc::UNIMPLEMENTED));
    }
  }
  EXPECT_THAT(server.Stop().err, Not(HasSubstr(kComplaint)));
}

// Go's gRPC answers each small message with a window update and a ping, in TLS records of their own.
TEST_F(Oversized, NorAreTheAcknowledgementsOfAViewerThatOnlyReads) {
  ASSERT_EQ(Ask(NewLink(server.address()), kSessions + "CreateSession", TokenFor("admin", "*"),
                "session: 'yard' scene { particles { velocity: [1, 0, 0] } }")
                .code(),
            grpc::OK);
  const RawSocket socket(server.address());
  socket.Send(Preface());
  const std::string request = Encode(kStreams + "Follow", "session: 'yard' credits: 1000000");
  for (std::size_t stream = 1; stream < 100; stream += 2) {
    socket.Send(Call(kStreams + "Follow", TokenFor("viewer", "*"), stream) +
                Frame(kData, 0, stream, '\0' + BigEndian(request.size()) + request));
  }
  std::string received;
  for (std::size_t sent = 0; sent < 5 << 19;) {
    const std::string more = socket.Receive();
    ASSERT_NE(more, "") << sent;
    received += more;
    std::string answers;
    while (received.size() >= kFrameHeaderBytes &&
           received.size() >= kFrameHeaderBytes + NumberIn(received, 0, 3)) {
      const std::size_t size = NumberIn(received, 0, 3);
      // As many bytes as those records take.
      for (int i = 0; received[3] == kData && i < 5; ++i) {
        answers += Frame(kWindowUpdate, 0, 0, BigEndian(size));
        answers += Frame(kWindowUpdate, 0, NumberIn(received, 5, 4), BigEndian(size));
      }
      if (received[3] == kPing && received[4] == 0)
        answers += Frame(kPing, kAck, 0, received.substr(kFrameHeaderBytes, size));
      received.erase(0, kFrameHeaderBytes + size);
    }
    socket.Send(answers);
    sent += answers.size();
  }
  EXPECT_THAT(server.Log(), Not(HasSubstr(kComplaint)));
}

TEST_F(Oversized, ManySmallerHeadersShareOneLimitAndTheLargestGoFirst) {
  const RawSocket modest(server.address());
  modest.Send(Preface());
  std::deque<RawSocket> crowd;
  while (crowd.size() < 200) crowd.emplace_back(server.address()).Send(Preface() + UnfinishedHeader(200));
  EXPECT_TRUE(WaitUntil([&] { return std::ranges::count_if(crowd, &RawSocket::IsClosed) >= 30; }));
  EXPECT_FALSE(modest.IsClosed());
  EXPECT_THAT(server.Stop().err, HasSubstr(kComplaint));
}

TEST_F(Oversized, LargeFirstRequestsAndBusyHealthChecksAreNotTakenForOne) {
  const std::string large = "session: '" + std::string(std::size_t{8} << 20, 'x') + "'";
  const auto ask = [&](const std::string& token) {
    return Ask(NewLink(server.address()), kSessions + "GetSession", token, large).code();
  };
  EXPECT_EQ(ask(TokenFor("admin", "*")), grpc::NOT_FOUND);
  EXPECT_EQ(ask("wrong"), grpc::UNAUTHENTICATED);
  const Link link = NewLink(server.address());
  for (int i = 0; i < 4000; ++i) ASSERT_EQ(Ask(link, "/grpc.health.v1.Health/Check", "").code(), grpc::OK);
  EXPECT_THAT(server.Stop().err, Not(HasSubstr(kComplaint)));
}

}  // namespace
}  // namespace carom::test
