// Any server of a cluster answers as a single one would.
#include <absl/strings/escaping.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>
#include <map>
#include <set>

#include "carom/v1/assets.pb.h"
#include "carom/v1/lobby.pb.h"
#include "carom/v1/meshes.pb.h"
#include "carom/v1/sessions.pb.h"
#include "carom/v1/streams.pb.h"
#include "tests/end_to_end/cluster/cluster.h"
#include "tests/end_to_end/server/web_socket.h"
#include "tests/support/credentials.h"

namespace carom::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::SizeIs;

const std::string kCreate = kSessions + "CreateSession";
const std::string kRoom = "colliders { name: 'room' box { half_extents: [2, 2, 2] } hollow: true } ";
const std::string kGame = "scene { seats { name: 'left' } seats { name: 'right' } lobby { grace: 600 } }";
const std::string kTriangle = "vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0] triangles: [0, 1, 2]";

std::string Named(const std::string& session) { return "session: '" + session + "' "; }

std::string Balls(int count, const std::string& group = "default") {
  return "particles { count: " + std::to_string(count) + " spread: [1, 1, 1] speed: 9 radius: 0.01 group: '" +
         group + "' } ";
}

class Routing : public ::testing::Test {
 protected:
  void Create(std::size_t server, const std::string& session, const std::string& fields = "") {
    cluster.Get<v1::CreateSessionResponse>(server, kCreate, Named(session) + "paused: true " + fields);
  }

  std::vector<std::string> Listed(std::size_t server, const std::string& request = "",
                                  const std::string& token = "") {
    const auto list =
        cluster.Get<v1::ListSessionsResponse>(server, kSessions + "ListSessions", request, token);
    std::vector<std::string> names;
    for (const v1::SessionInfo& info : list.sessions()) names.push_back(info.name());
    return names;
  }

  // Makes the calls at once, each at the next server.
  std::vector<Reply> Race(std::size_t count, const std::function<Reply(std::size_t)>& call) {
    std::vector<std::future<Reply>> calls;
    while (calls.size() < count) calls.push_back(std::async(std::launch::async, call, calls.size()));
    std::vector<Reply> replies;
    while (replies.size() < count) replies.push_back(calls[replies.size()].get());
    return replies;
  }

  Cluster cluster{3, {"--max-places", "2"}, {{"CAROM_SECRET", kSecret}}};
};

TEST_F(Routing, SessionsSpreadAndEveryServerListsThemAll) {
  for (const char* name : {"f", "b", "d", "a", "e", "c"})
    Create(0, name, std::string("scene { labels { key: 'k' value: '") + (*name < 'c' ? "x" : "y") + "' } }");
  for (std::size_t server = 0; server < 3; ++server) {
    EXPECT_GE(cluster.Metric(server, "carom_sessions"), 1);
    EXPECT_THAT(Listed(server), ElementsAre("a", "b", "c", "d", "e", "f"));
  }
  EXPECT_THAT(Listed(1, "page_token: 'e'"), ElementsAre("e", "f"));
  EXPECT_THAT(Listed(1, "labels { key: 'k' value: 'x' }"), ElementsAre("a", "b"));
  EXPECT_THAT(Listed(2, "", TokenFor("viewer", "d")), ElementsAre("d"));
}

TEST_F(Routing, ANewSessionGoesToTheLeastLoaded) {
  Cluster small(2, {"--max-sessions", "4"});
  small.Get<v1::CreateSessionResponse>(0, kCreate, Named("source"));
  const std::size_t busy = small.HolderOf("source");
  for (const char* name : {"x", "y", "z"})
    small.Get<v1::CreateSessionResponse>(0, kSessions + "ForkSession", Named(name) + "source: 'source'");
  ASSERT_TRUE(WaitUntil([&] { return small.Metric(busy, "carom_cluster_load") == 1; }));
  for (const char* name : {"a", "b", "c"}) {
    small.Get<v1::CreateSessionResponse>(busy, kCreate, Named(name));
    EXPECT_NE(small.HolderOf(name), busy);
  }
}

TEST_F(Routing, RepliesAndRefusalsAreTheHoldersByteForByte) {
  Create(0, "yard",
         "scene { " + kRoom + Balls(20'000) + "pairs { groups: ['default', 'default'] response: PASS } }");
  const std::size_t holder = cluster.HolderOf("yard");
  const std::string apply = "request_id: 'once' commands { spawn {} }";
  for (const auto& [method, request] : std::vector<std::pair<std::string, std::string>>{
           {"Apply", Named("yard") + apply},
           {"Apply", Named("yard") + "commands { change_counter { name: 'nothing' add: 1 } }"},
           {"GetState", Named("yard")},
           {"SaveSession", Named("yard")},
           {"Query", Named("yard") + "queries { cast { origin: [0, 0, 0] direction: [1, 0, 0] } }"},
           {"CreateSession", Named("yard")},
           {"GetSession", Named("nothing")},
           {"GetSession", Named("no\\000name")},
           {"CreateSession", Named("no good")},
           {"ForkSession", Named("copy") + "source: 'nothing'"},
           {"StepMany", ""}}) {
    SCOPED_TRACE(testing::Message() << method << " " << request);
    const std::vector<std::string> passed_on = cluster.Transcript(holder + 1, kSessions + method, request);
    EXPECT_TRUE(passed_on == cluster.Transcript(holder, kSessions + method, request)) << passed_on.back();
  }
  EXPECT_GT(cluster.Transcript(holder + 1, kSessions + "GetState", Named("yard")).size(), 3);
  EXPECT_GE(cluster.Metric(holder + 1, "carom_cluster_forwarded_calls_total"), 5);
  EXPECT_THAT(cluster.Transcript(holder + 2, kSessions + "DeleteSession", Named("yard")),
              ElementsAre("", "0 "));
  for (std::size_t server = 0; server < 3; ++server)
    EXPECT_EQ(cluster.Try(server, kSessions + "GetSession", Named("yard")).code(), grpc::NOT_FOUND);
}

TEST_F(Routing, ABrowserFollowsASessionOnAnotherServer) {
  Create(0, "yard", "scene { " + kRoom + Balls(5) + "}");
  const std::size_t holder = cluster.HolderOf("yard");
  std::optional<WebSocket> socket(cluster[holder + 1].http_address());
  const std::uint32_t stream =
      socket->Begin(kStreams + "Follow", TokenFor("viewer", "yard"), Named("yard") + "credits: 1");
  v1::Frame frame;
  ASSERT_TRUE(frame.ParseFromString(socket->Read().value().message()));
  EXPECT_TRUE(frame.keyframe());
  cluster.Transcript(holder + 2, kSessions + "Step", Named("yard") + "ticks: 30");
  socket->Write(stream, "credits: 1");
  ASSERT_TRUE(frame.ParseFromString(socket->Read().value().message()));
  EXPECT_EQ(frame.tick(), 30);

  socket->Write(stream, "inputs { sequence: 1 }");
  EXPECT_EQ(socket->Finish(stream).error_code(), grpc::PERMISSION_DENIED);
  socket->Read(socket->Begin(kStreams + "Watch", TokenFor("viewer", "yard"), Named("yard")));
  socket.reset();
  EXPECT_TRUE(
      WaitUntil([&] { return cluster.Metric(holder, R"(carom_session_viewers{session="yard"})") == 0; }));
}

TEST_F(Routing, OneOfThoseWhoRaceForANameGetsIt) {
  for (const std::string name : {"stored", "ephemeral"}) {
    std::multiset<grpc::StatusCode> codes;
    const std::string request = Named(name) + (name == "stored" ? "" : "ephemeral: true");
    for (const Reply& reply : Race(9, [&](std::size_t i) { return cluster.Try(i, kCreate, request); }))
      codes.insert(reply.code());
    EXPECT_EQ(codes.count(grpc::OK), 1);
    EXPECT_EQ(codes.count(grpc::ALREADY_EXISTS), 8);
    EXPECT_THAT(cluster.HoldersOf(name), SizeIs(1));
  }
}

TEST_F(Routing, MeshesAreFoundOnWhicheverServerHasThem) {
  const std::string hash = cluster.Get<v1::MeshInfo>(0, kMeshes + "UploadMesh", kTriangle).hash();
  for (const char* name : {"a", "b", "c"})
    Create(1, name, "scene { colliders { mesh { hash: '" + hash + "' } } }");

  Create(0, "d", "ephemeral: true scene { colliders { mesh { vertices: [0, 0, 7] " + kTriangle + " } } }");
  const auto session = cluster.Get<v1::GetSessionResponse>(0, kSessions + "GetSession", Named("d"));
  const std::string request = "hash: '" + session.setting().colliders(0).collider().mesh().hash() + "'";
  const auto chunk = cluster.Get<v1::MeshChunk>(cluster.HolderOf("d") + 1, kMeshes + "GetMesh", request);
  EXPECT_THAT(chunk.vertices(), ElementsAre(0, 0, 7, 0, 0, 0, 1, 0, 0, 0, 1, 0));
  EXPECT_EQ(cluster.Try(0, kMeshes + "FindMesh", "hash: '" + std::string(64, 'a') + "'").code(),
            grpc::NOT_FOUND);
}

TEST_F(Routing, AGamesArtGoesWithItsMatchesAndOutlivesTheServerThatFirstHadIt) {
  const std::string hash =
      "hash: '" + cluster.Get<v1::AssetInfo>(0, kAssets + "UploadAsset", "data: 'felt'").hash() + "'";
  EXPECT_EQ(cluster.Get<v1::AssetInfo>(2, kAssets + "FindAsset", hash).size(), 4);
  Create(1, "game",
         "scene { seats { name: 'only' } lobby { grace: 600 } looks { models { asset { " + hash + " } } } }");
  std::vector<std::string> matches;
  std::set<std::size_t> holders;
  for (std::size_t i = 0; i < 4; ++i) {
    matches.push_back(cluster.Get<v1::Ticket>(i, kLobby + "JoinOrCreate", Named("game")).session());
    holders.insert(cluster.HolderOf(matches.back()));
  }
  EXPECT_GT(holders.size(), 1);

  const std::size_t fresh = cluster.Add(cluster.database().url());
  ASSERT_TRUE(cluster.Settles(fresh, fresh + 1));
  for (std::size_t i = 0; i < fresh; ++i) cluster[i].Stop();
  for (const std::string& match : matches) {
    const auto session = cluster.Get<v1::GetSessionResponse>(fresh, kSessions + "GetSession", Named(match));
    EXPECT_THAT(session.setting().looks().models(), SizeIs(1));
  }
  EXPECT_EQ(cluster.Get<v1::AssetChunk>(fresh, kAssets + "GetAsset", hash).data(), "felt");
}

TEST_F(Routing, ASnapshotIsRestoredAnywhereAndForksStayWithTheirSource) {
  Create(0, "source", "scene { " + kRoom + Balls(5) + "}");
  const std::size_t holder = cluster.HolderOf("source");
  std::vector<std::string> saved = cluster.Transcript(0, kSessions + "SaveSession", Named("source"));
  saved.pop_back();
  RawCall restore(NewLink(cluster[holder].address()), kSessions + "RestoreSession", TokenFor("admin", "*"));
  restore.Write(Named("copy") + "paused: true");
  for (const std::string& bytes : saved) {
    v1::SaveSessionResponse response;
    ASSERT_TRUE(response.ParseFromString(bytes));
    restore.Write("chunk: '" + absl::CEscape(response.chunk()) + "'");
  }
  restore.WritesDone();
  ASSERT_TRUE(restore.Finish().ok());
  EXPECT_NE(cluster.HolderOf("copy"), holder);

  // The name is free again, though another server has held it until just now.
  cluster.Get<v1::DeleteSessionResponse>(0, kSessions + "DeleteSession", Named("copy"));
  for (const char* name : {"copy", "b", "c"}) {
    cluster.Get<v1::CreateSessionResponse>(holder, kSessions + "ForkSession",
                                           Named(name) + "source: 'source'");
    EXPECT_EQ(cluster.HolderOf(name), holder);
  }
  cluster[holder].Stop();
  EXPECT_THAT(Listed(holder + 1), SizeIs(4));
  for (const char* name : {"copy", "b", "c"}) EXPECT_EQ(cluster.HolderOf(name), cluster.HolderOf("source"));
}

TEST_F(Routing, StepManyOverSeveralServersIsAsOnOne) {
  const Server single = GuardedServer({"--store", "memory"});
  const auto on_single = [&](const std::string& method, const std::string& request) {
    return Ask(NewLink(single.address()), method, TokenFor("admin", "*"), request).bytes;
  };
  std::string request = "ticks: 20 particles {} events {} colliders: 'room' hold: 2 ";
  std::set<std::size_t> holders;
  for (int i = 0; i < 7; ++i) {
    const std::string name = "s" + std::to_string(i);
    request += "sessions: '" + name + "' ";
    if (i == 4) continue;
    std::string scene = "scene { " + kRoom + (i == 1 ? "" : Balls(i + 1, "g" + std::to_string(i % 2)));
    for (int counter = 0; counter < i % 3; ++counter)
      scene += "counters { name: 'c" + std::to_string(counter) + "' } ";
    Create(0, name, scene + "}");
    on_single(kCreate, Named(name) + "paused: true " + scene + "}");
    holders.insert(cluster.HolderOf(name));
    const std::string bad =
        Named(name) + "at_tick: " + std::to_string(10 * i + 1) + " commands { remove { ids: 99 } }";
    cluster.Get<v1::ApplyResponse>(0, kSessions + "Apply", bad);
    on_single(kSessions + "Apply", bad);
  }
  ASSERT_GT(holders.size(), 1);
  request += "commands { index: 5 commands { change_counter { name: 'c1' add: 3 } } }";
  // A ball that jams in a slot, and a cloud with no room.
  request += R"(
      commands { index: 3 commands { add_collider { plane { normal: [1, 0, 0] } position: [50, 0, 0] } }
                          commands { add_collider { plane { normal: [1, 0, 0] } position: [51, 0, 0] } }
                          commands { spawn { position: [50.5, 0, 0] velocity: [1, 0, 0] radius: 0.5 } } }
      commands { index: 6 commands { spawn { position: [50, 0, 0] count: 2 } } })";
  for (std::size_t server = 0; server < 3; ++server) {
    v1::StepManyResponse expected;
    ASSERT_TRUE(expected.ParseFromString(on_single(kSessions + "StepMany", request)));
    ASSERT_THAT(expected.failures(), SizeIs(1));
    ASSERT_FALSE(expected.events().rows().empty());
    ASSERT_THAT(expected.shortfalls(), SizeIs(1));
    ASSERT_FALSE(expected.failed_batches().empty());
    auto found = cluster.Get<v1::StepManyResponse>(server, kSessions + "StepMany", request);
    found.set_epochs(expected.epochs());
    EXPECT_EQ(found.DebugString(), expected.DebugString());
  }
}

TEST_F(Routing, PlayersMeetWhicheverServersTheyComeTo) {
  Create(0, "game", kGame);
  const auto join = [&](std::size_t i, const std::string& subject) {
    return cluster.Try(i, kLobby + "JoinOrCreate", Named("game"), TokenFor("player", "game", subject));
  };
  const auto ticket_in = [](const Reply& reply) {
    v1::Ticket ticket;
    EXPECT_TRUE(reply.status.ok() && ticket.ParseFromString(reply.bytes)) << reply.status.error_message();
    return ticket;
  };
  const std::vector<Reply> replies =
      Race(12, [&](std::size_t i) { return join(i, "p" + std::to_string(i)); });
  std::map<std::string, int> players;
  std::set<std::size_t> holders;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    const std::string match = ticket_in(replies[i]).session();
    ++players[match];
    holders.insert(cluster.HolderOf(match));
    EXPECT_EQ(ticket_in(join(i + 1, "p" + std::to_string(i))).session(), match);
  }
  EXPECT_THAT(players, ::testing::AllOf(SizeIs(6), Each(Pair(::testing::_, 2))));
  EXPECT_GT(holders.size(), 1);

  // A label keeps each match apart, so the quota must add up over the servers.
  const auto with_label = [&](std::size_t i) {
    const std::string request = Named("game") + "labels { key: 'k' value: '" + std::to_string(i) + "' }";
    return cluster.Try(i, kLobby + "JoinOrCreate", request, TokenFor("player", "game", "greedy")).status;
  };
  EXPECT_TRUE(with_label(0).ok());
  EXPECT_TRUE(with_label(1).ok());
  EXPECT_THAT(with_label(2).error_message(), HasSubstr("limit of 2 places"));

  // With no template.
  std::set<std::string> matches;
  for (const Reply& reply : Race(4, [&](std::size_t i) {
         return cluster.Try(i, kLobby + "JoinOrCreate", Named("pickup") + kGame);
       }))
    matches.insert(ticket_in(reply).session());
  EXPECT_THAT(matches, SizeIs(2));
}

TEST_F(Routing, TokensAreCheckedOnTheWayAndOnlyServersGetInByTheSideDoor) {
  Create(0, "game", kGame);
  const std::size_t holder = cluster.HolderOf("game");
  const std::string get = kSessions + "GetSession";
  EXPECT_EQ(cluster.Try(holder + 1, get, Named("game"), "bad").code(), grpc::UNAUTHENTICATED);
  EXPECT_EQ(cluster.Try(holder + 1, get, Named("game"), TokenFor("admin", "other")).code(),
            grpc::PERMISSION_DENIED);
  const std::string eve = SignToken(R"({"role":"player","session":"game","exp":4102444800,"name":"Ève"})");
  EXPECT_EQ(cluster.Get<v1::Ticket>(holder + 1, kLobby + "Join", Named("game"), eve).member().name(), "Ève");
  EXPECT_EQ(cluster.Try(holder, "/carom.peer.Matches/Seat", "").code(), grpc::UNIMPLEMENTED);

  // What a server would say of an operator.
  const std::string vouch = absl::Base64Escape("\x08\x02\x12\x01*");
  EXPECT_EQ(RawCall(NewLink(cluster[holder].address()), get, vouch, "").Finish().error_code(),
            grpc::UNAUTHENTICATED);
  const std::string peer = PeerAddressIn(cluster[holder].Log());
  EXPECT_EQ(RawCall(NewLink(peer), get, vouch, "").Finish().error_code(), grpc::UNAVAILABLE);

  // TLS 1.2 refuses within the handshake.
  const auto handshakes = [&](const std::vector<std::string>& credentials) {
    std::vector<std::string> command{"openssl", "s_client", "-tls1_2", "-alpn", "h2", "-connect", peer};
    command.insert(command.end(), credentials.begin(), credentials.end());
    return RunProgram(command).exit_code == 0;
  };
  const SelfSigned others("DNS:carom-cluster");
  const TempFolder folder;
  EXPECT_FALSE(handshakes({}));
  EXPECT_FALSE(handshakes({"-cert", others.certificate(), "-key", others.key()}));
  EXPECT_TRUE(handshakes(
      {"-cert", folder.Write("own.pem", cluster.database().Query(
                                            "SELECT convert_from(bytes, 'UTF8') FROM carom.secret"))}));
}

}  // namespace
}  // namespace carom::test
