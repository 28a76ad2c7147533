// The lobby works across the servers of a cluster as it does on one.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "carom/v1/lobby.pb.h"
#include "carom/v1/sessions.pb.h"
#include "carom/v1/streams.pb.h"
#include "tests/end_to_end/cluster/cluster.h"
#include "tests/support/credentials.h"

namespace carom::test {
namespace {

class ClusterLobby : public ::testing::Test {
 protected:
  ClusterLobby() {
    cluster.Get<v1::CreateSessionResponse>(
        0, kSessions + "CreateSession",
        "session: 'game' paused: true scene { tick_rate: 10 seats { name: 'left' } seats { name: 'right' } "
        "lobby { min_players: 2 grace: 600 } }");
  }

  v1::Ticket Match(const std::string& fields = "") {
    return cluster.Get<v1::Ticket>(0, kLobby + "JoinOrCreate", "session: 'game' " + fields, players);
  }
  static std::string KeyOf(const v1::Ticket& ticket) {
    return "session: '" + ticket.session() + "' key: '" + ticket.key() + "' ";
  }
  v1::SessionInfo InfoOf(const std::string& session) {
    return cluster.Get<v1::GetSessionResponse>(0, kSessions + "GetSession", "session: '" + session + "'")
        .info();
  }
  // For each server, a ticket to a match there whose other seat is free.
  std::map<std::size_t, v1::Ticket> StrandOnEachServer() {
    std::map<std::size_t, v1::Ticket> stranded;
    std::vector<v1::Ticket> others;
    while (stranded.size() < 2) {
      const v1::Ticket first = Match();
      if (!stranded.emplace(cluster.HolderOf(first.session()), first).second) others.push_back(first);
      others.push_back(Match());
    }
    for (const v1::Ticket& ticket : others)
      cluster.Get<v1::LeaveResponse>(0, kLobby + "Leave", KeyOf(ticket));
    return stranded;
  }
  RawCall& Call(std::size_t server, const std::string& method, const std::string& token,
                const std::string& request) {
    RawCall& call = calls.emplace_back(NewLink(cluster[server].address()), method, token);
    call.Write(request);
    return call;
  }
  RawCall& Play(std::size_t server, const v1::Ticket& ticket, const std::string& fields) {
    return Call(server, kStreams + "Follow", players, KeyOf(ticket) + "credits: 1000 " + fields);
  }
  template <typename Response>
  static Response Next(RawCall& call) {
    Response response;
    EXPECT_TRUE(response.ParseFromString(call.Read().value()));
    return response;
  }

  Cluster cluster{2, {"--max-places", "100"}, {{"CAROM_SECRET", kSecret}}};
  const std::string players = TokenFor("player", "game");
  std::deque<RawCall> calls;
};

TEST_F(ClusterLobby, OneOfTwoWhoWaitOnDifferentServersIsMovedToTheOther) {
  const std::map<std::size_t, v1::Ticket> tickets = StrandOnEachServer();
  for (const auto& [server, ticket] : tickets) Play(server + 1, ticket, "movable: true");
  const auto seats_taken = [&](std::size_t server) {
    return InfoOf(tickets.at(server).session()).seats_taken();
  };
  ASSERT_TRUE(WaitUntil([&] { return seats_taken(0) == 0 || seats_taken(1) == 0; }));
  const std::size_t source = seats_taken(0) == 0 ? 0 : 1;
  v1::Frame frame;
  while (!frame.has_moved()) frame = Next<v1::Frame>(calls[source]);
  EXPECT_EQ(calls[source].Finish().error_code(), grpc::ABORTED);
  EXPECT_EQ(frame.moved().session(), tickets.at(1 - source).session());
  Play(0, frame.moved(), "movable: true");
  EXPECT_TRUE(WaitUntil([&] { return InfoOf(frame.moved().session()).tick() > 0; }));

  cluster.Get<v1::LeaveResponse>(0, kLobby + "Leave", KeyOf(tickets.at(source)), players);
  EXPECT_TRUE(WaitUntil([&] { return seats_taken(1 - source) == 1; }));
}

TEST_F(ClusterLobby, APlayerWhoCannotBeMovedGetsCompanyOnEitherServer) {
  for (const std::size_t fixed : {0, 1}) {
    const std::map<std::size_t, v1::Ticket> tickets = StrandOnEachServer();
    Play(0, tickets.at(fixed), "");
    RawCall& mover = Play(0, tickets.at(1 - fixed), "movable: true");
    v1::Frame frame;
    while (!frame.has_moved()) frame = Next<v1::Frame>(mover);
    EXPECT_EQ(frame.moved().session(), tickets.at(fixed).session());
  }
}

TEST_F(ClusterLobby, AWatchCoversEveryServerButNotUnlistedMatchesAndEndsWhenAServerGoes) {
  RawCall& watch = Call(1, kSessions + "WatchSessions", players, "");
  EXPECT_EQ(Next<v1::WatchSessionsResponse>(watch).added(0).name(), "game");
  const v1::Ticket secret = Match("unlisted: true request_id: '1'");
  EXPECT_TRUE(InfoOf(secret.session()).unlisted());
  EXPECT_EQ(Match("unlisted: true request_id: '1'").key(), secret.key());

  std::set<std::size_t> holders;
  std::string match;
  while (holders.size() < 2) {
    match = Match().session();
    EXPECT_EQ(Match().session(), match);
    EXPECT_EQ(Next<v1::WatchSessionsResponse>(watch).added(0).name(), match);
    holders.insert(cluster.HolderOf(match));
  }
  cluster.Get<v1::DeleteSessionResponse>(0, kSessions + "DeleteSession", "session: '" + match + "'");
  EXPECT_THAT(Next<v1::WatchSessionsResponse>(watch).removed(), ::testing::ElementsAre(match));

  const int listed =
      cluster.Get<v1::ListSessionsResponse>(0, kSessions + "ListSessions", "", players).sessions_size();
  cluster[0].Stop();
  EXPECT_EQ(watch.Finish().error_code(), grpc::UNAVAILABLE);
  EXPECT_EQ(Next<v1::WatchSessionsResponse>(Call(1, kSessions + "WatchSessions", players, "")).added_size(),
            listed);
}

TEST_F(ClusterLobby, AForwardedStreamTakesAFreshToken) {
  const std::size_t other = cluster.HolderOf("game") + 1;
  const std::string brief = SignToken(ClaimsFor("player", "game", "", std::chrono::seconds(5)));
  for (int i = 0; i < 3; ++i)
    ASSERT_TRUE(Call(other, kStreams + "Follow", brief, "session: 'game' credits: 9").Read());
  calls[0].Write("token: '" + players + "'");
  calls[1].Write("token: '" + TokenFor("admin", "game") + "'");
  EXPECT_EQ(calls[1].Finish().error_code(), grpc::PERMISSION_DENIED);
  EXPECT_EQ(calls[2].Finish().error_code(), grpc::UNAUTHENTICATED);
  cluster.Get<v1::DeleteSessionResponse>(0, kSessions + "DeleteSession", "session: 'game'");
  EXPECT_EQ(calls[0].Finish().error_code(), grpc::NOT_FOUND);
}

}  // namespace
}  // namespace carom::test
