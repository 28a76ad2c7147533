#include "clients/cpp/player.h"

#include <glm/geometric.hpp>

#include "clients/cpp/stream/reconnection.h"
#include "tests/end_to_end/stream/fixture.h"
#include "tests/end_to_end/stream/relay.h"
#include "tests/support/credentials.h"

namespace carom::client {
namespace {

using namespace std::chrono_literals;
using test::kTimeout;

class Playing : public WithServer {
 protected:
  void Open(const std::string& more = "") {
    connection_.CreateSession("s", Parse<v1::Scene>(R"(
        colliders { name: "paddle" sphere {} }
        pairs { groups: ["shots", "shots"] response: PASS }
        seats { name: "only"
                colliders { name: "paddle" max_speed: 4 region { max: [1, 1, 1] } }
                spawns { particle { position: [0, 9, 0] group: "shots" } rate: 1000 } })" +
                                                    more));
    ticket_ = connection_.Join(Parse<v1::JoinRequest>("session: 's' name: 'Ada'"));
  }

  static bool Shows(Player& player, const Vec3& position) {
    Snapshot snapshot;
    return test::WaitUntil([&] {
      player.SampleForDisplay(snapshot);
      return !snapshot.colliders.empty() && glm::distance(snapshot.colliders[0].position, position) < 1e-4;
    });
  }

  bool ServerHas(const Vec3& position) {
    return test::WaitUntil([&] {
      const v1::GetSessionResponse session = connection_.GetSession("s");
      if (session.motions().empty()) return false;
      const auto& at = session.motions(0).position();
      return glm::distance(Vec3{at[0], at[1], at[2]}, position) < 1e-9;
    });
  }

  static bool HasAcks(const Player& player, std::uint64_t count) {
    return test::WaitUntil([&] { return player.status().acknowledged == count; });
  }

  test::Relay relay_{server_.address(), {.delay = 50ms}};
  Connection distant_{relay_.address()};
  v1::Ticket ticket_;
};

TEST_F(Playing, ShowsAMoveThatTheServerHasNotHeardOfAndSendsItAgainOnANewSocket) {
  Open();
  Player player(distant_, ticket_);
  ASSERT_TRUE(test::WaitUntil([&] { return player.status().round_trip > 0s; }));
  EXPECT_GT(player.status().round_trip, 99ms);

  relay_.GoSilent();
  relay_.Cut();
  player.Move(Parse<v1::MoveIntent>("position: [5, 0, -1]"));
  EXPECT_TRUE(Shows(player, {1, 0, -1}));
  EXPECT_THAT(connection_.GetSession("s").motions(), testing::IsEmpty());

  // The session's grace is 30 s, which is also what gRPC takes to notice.
  ASSERT_TRUE(player.follower().WaitUntil(
      [](const FollowStatus& status) { return status.state == FollowState::kReconnecting; }, 20s));
  relay_.Mend();
  EXPECT_TRUE(ServerHas({1, 0, -1}));
  EXPECT_TRUE(HasAcks(player, 1));
  EXPECT_TRUE(Shows(player, {1, 0, -1}));
  EXPECT_EQ(player.status().sent, 1);
}

TEST_F(Playing, ShowsAParticleASecondAndTwoTicksPastTheLastFrameThatCameAndGoesOnAfterTheBreak) {
  Open("particles { position: [2, 0, 0] velocity: [1, 0, 0] }");
  Player player(distant_, ticket_);
  Snapshot shown;
  const auto comes_to = [&](const auto& holds) {
    return test::WaitUntil([&] {
      player.SampleForDisplay(shown);
      return player.status().predicting && holds(shown.particles.at(0).position.x);
    });
  };
  ASSERT_TRUE(comes_to([](double /*x*/) { return true; }));
  relay_.Cut();
  ASSERT_TRUE(Reaches(player.follower(), FollowState::kReconnecting));

  const double goal = 2 + static_cast<double>(player.follower().status().info.tick() + 62) / 60;
  EXPECT_TRUE(comes_to([&](double x) { return std::abs(x - goal) < 1e-6; }));
  relay_.Mend();
  EXPECT_TRUE(comes_to([&](double x) { return x > goal + 0.5; }));
  EXPECT_EQ(player.status().mismatches, 0);
}

// Whether an input comes in time depends on the machine, so tests/client/input_queue_test.cpp shows that with
// explicit times. The tick that an input asks for only rises if the client is held up.
TEST_F(Playing, AnInputAsksForATickAheadOfTheServersClock) {
  Open();
  const test::Relay relay(server_.address(), {.delay = 200ms});
  Player player(Connection(relay.address()), ticket_);
  ASSERT_TRUE(test::WaitUntil([&] { return player.status().round_trip > 0s; }));
  const std::uint64_t server_tick = connection_.GetSession("s").info().tick();
  player.Move(Parse<v1::MoveIntent>("position: [1, 0, 0]"));
  ASSERT_TRUE(HasAcks(player, 1));
  const v1::InputAck ack = player.TakeAcks().at(0);
  EXPECT_EQ(ack.error(), "");
  // It should be twelve ticks ahead. A clock that only followed the frames would be twelve behind.
  EXPECT_GT(ack.tick() - ack.ticks_late(), server_tick);
}

TEST_F(Playing, ASpawnWhoseAckIsLostHappensOnce) {
  Open();
  Player player(distant_, ticket_);
  ASSERT_TRUE(Reaches(player.follower(), FollowState::kLive));
  // The refusal of the second names its group.
  relay_.CutAt("unheard-of");
  const std::uint64_t first = player.Send(Parse<v1::Intent>("spawn {}"));
  player.Send(Parse<v1::Intent>("spawn { group: 'unheard-of' }"));
  ASSERT_TRUE(HasAcks(player, 2));
  EXPECT_EQ(relay_.cuts(), 1);

  const std::vector<v1::InputAck> acks = player.TakeAcks();
  ASSERT_EQ(acks.size(), 2);
  EXPECT_EQ(acks[0].sequence(), first);
  EXPECT_THAT(acks[1].error(), testing::HasSubstr("unheard-of"));
  // It is refused if the machine held it up for half a second.
  EXPECT_EQ(connection_.GetState("s").particles_size(), acks[0].error().empty() ? 1 : 0);
}

TEST_F(Playing, ASecondPlayerWithTheTicketTakesOverAndIsHeard) {
  Open();
  Player first(connection_, ticket_);
  first.Move(Parse<v1::MoveIntent>("position: [1, 0, 0]"));
  ASSERT_TRUE(ServerHas({1, 0, 0}));

  Player second(connection_, ticket_);
  second.Move(Parse<v1::MoveIntent>("position: [0, 1, 0]"));
  EXPECT_TRUE(ServerHas({0, 1, 0}));
  ASSERT_TRUE(Reaches(first.follower(), FollowState::kRefused));
  EXPECT_EQ(first.follower().status().code, StatusCode::kAborted);
  ASSERT_TRUE(HasAcks(second, 1));
  EXPECT_EQ(second.TakeAcks().size(), 1);
}

TEST_F(Playing, GoesOnAfterAResetAndAPause) {
  Open();
  Player player(distant_, ticket_);
  player.Move(Parse<v1::MoveIntent>("position: [1, 0, 0]"));
  ASSERT_TRUE(ServerHas({1, 0, 0}));
  Apply("set_clock { paused: true }");
  Apply("reset {}");
  ASSERT_TRUE(player.follower().WaitUntil([](const FollowStatus& status) { return status.keyframes == 2; },
                                          kTimeout));
  EXPECT_TRUE(Shows(player, {0, 0, 0}));

  player.Move(Parse<v1::MoveIntent>("position: [1, 0, 0]"));
  Apply("set_clock { paused: false }");
  EXPECT_TRUE(ServerHas({1, 0, 0}));
  EXPECT_TRUE(Shows(player, {1, 0, 0}));
  EXPECT_EQ(player.status().refused, 0);
}

TEST_F(Playing, IsRefusedOnceTheGraceHasRunOut) {
  Open("lobby { grace: 3 }");
  Player player(distant_, ticket_);
  ASSERT_TRUE(Reaches(player.follower(), FollowState::kLive));
  relay_.Cut();
  ASSERT_TRUE(test::WaitUntil([&] { return connection_.GetSession("s").info().seats_taken() == 0; }));
  relay_.Mend();
  ASSERT_TRUE(Reaches(player.follower(), FollowState::kRefused));
  EXPECT_EQ(player.follower().status().code, StatusCode::kFailedPrecondition);

  Player again(distant_, distant_.Join(Parse<v1::JoinRequest>("session: 's'")));
  again.Move(Parse<v1::MoveIntent>("position: [1, 0, 0]"));
  EXPECT_TRUE(ServerHas({1, 0, 0}));
}

TEST_F(Playing, AFollowerKnowsTheStandingTheMetadataAndThePlayers) {
  Open("counters { name: 'hits' } metadata { key: 'title' value: 'Test' }");
  const Follower follower(connection_, "s");
  const auto comes = [&](const std::function<bool(const FollowStatus&)>& condition) {
    return follower.WaitUntil(condition, kTimeout);
  };
  ASSERT_TRUE(Reaches(follower, FollowState::kLive));
  EXPECT_EQ(follower.status().metadata->entries().at("title"), "Test");
  EXPECT_EQ(follower.status().roster->players(0).name(), "Ada");

  Apply("change_counter { name: 'hits' add: 4 }");
  EXPECT_TRUE(comes([](const FollowStatus& status) { return status.standing->counters(0).value() == 4; }));
  Apply("set_metadata { entries { key: 'title' value: '' } }");
  EXPECT_TRUE(comes([](const FollowStatus& status) { return status.metadata->entries().empty(); }));
  connection_.Leave(ticket_);
  EXPECT_TRUE(comes([](const FollowStatus& status) { return status.roster->players().empty(); }));
  EXPECT_EQ(follower.status().standing->counters(0).value(), 4);
}

TEST_F(Playing, GoesOnInTheMatchThatTheLobbyMovesItToAndAgreesToPlayAgainThere) {
  connection_.CreateSession(
      "g", Parse<v1::Scene>("seats { name: 'a' } seats { name: 'b' } lobby { min_players: 2 }"), true);
  const auto find = Parse<v1::JoinOrCreateRequest>("session: 'g'");
  const Player staying(connection_, connection_.JoinOrCreate(find), {.movable = false});
  const v1::Ticket leaving = connection_.JoinOrCreate(find);
  Player moving(connection_, connection_.JoinOrCreate(find));
  ASSERT_NE(moving.ticket().session(), leaving.session());
  connection_.Leave(leaving);
  ASSERT_TRUE(moving.follower().WaitUntil([](const FollowStatus& status) { return status.info.tick() > 0; },
                                          kTimeout));
  EXPECT_EQ(moving.ticket().session(), leaving.session());
  EXPECT_EQ(moving.ticket().member().seat(), "b");

  connection_.Apply(leaving.session(), Parse<v1::Command>("end_round {}"));
  ASSERT_TRUE(moving.follower().WaitUntil(
      [](const FollowStatus& status) { return status.info.takes_ready(); }, kTimeout));
  connection_.Ready(moving.ticket());
  connection_.Ready(staying.ticket());
  EXPECT_TRUE(moving.follower().WaitUntil([](const FollowStatus& status) { return !status.standing->over(); },
                                          kTimeout));
}

TEST_F(Playing, WatchSessionsTellsOfASessionThatComes) {
  std::vector<int> counts;
  connection_.WatchSessions({}, [&](const v1::WatchSessionsResponse& response) {
    counts.push_back(response.added_size());
    if (counts.size() == 1) Open();
    return counts.size() < 2;
  });
  EXPECT_THAT(counts, testing::ElementsAre(0, 1));
}

TEST(FreshToken, KeepsAStreamGoingPastTheExpiryOfTheFirst) {
  const test::Server server = test::GuardedServer();
  const std::string brief = test::SignToken(test::ClaimsFor("admin", "*", "ann", 4s));
  const Connection renewed(Endpoint{server.address(), brief});
  renewed.CreateSession("s", Room(1));
  const Follower kept(renewed, "s");
  const Follower dropped(Connection(Endpoint{server.address(), brief}), "s");
  ASSERT_TRUE(Reaches(kept, FollowState::kLive));
  renewed.SetToken(test::TokenFor("admin", "*", "ann"));
  ASSERT_TRUE(Reaches(dropped, FollowState::kRefused));
  const std::uint64_t tick = renewed.GetSession("s").info().tick();
  EXPECT_TRUE(
      kept.WaitUntil([&](const FollowStatus& status) { return status.info.tick() > tick + 10; }, kTimeout));
  EXPECT_EQ(kept.status().keyframes, 1);
}

}  // namespace
}  // namespace carom::client
