// What `carom load` does and reports, at a small size. How fast the server is belongs to load_bench.
#include <csignal>
#include <thread>

#include "tests/end_to_end/cli/cli_fixture.h"
#include "tests/support/credentials.h"

namespace carom::test {
namespace {

using testing::HasSubstr;

class Load : public CliTest {
 protected:
  Json Figures(Arguments arguments) {
    arguments.insert(arguments.begin(), "load");
    arguments.insert(arguments.end(), {"--json", "--warm-up", "0.2"});
    Json figures = Json::parse(Ok(arguments));
    EXPECT_EQ(figures["failures"], Json::array());
    EXPECT_EQ(Sessions(), Json::array());
    return figures;
  }

  Json Sessions() { return Json::parse(Ok({"list", "--json"})).at("sessions"); }

  // Until that many streams are open on the server.
  void AwaitStreams(int count) {
    ASSERT_TRUE(WaitUntil([&] {
      int streams = 0;
      for (const Json& session : Sessions()) streams += session["viewer_count"].get<int>();
      return streams == count;
    }));
  }

  // Runs until it is interrupted. Its sessions are stored.
  static Arguments Endless(Arguments arguments) {
    arguments.insert(arguments.begin(), "load");
    arguments.insert(arguments.end(), {"--stored", "--seconds", "600", "--warm-up", "0", "--json"});
    return Carom(arguments);
  }

  // Until the first session has had that many streams for a second of its own time.
  void AwaitPlay(int streams) {
    AwaitStreams(streams);
    const int from = Sessions()[0]["tick"];
    ASSERT_TRUE(WaitUntil([&] { return Sessions()[0]["tick"] > from + 60; }));
  }
};

TEST_F(Load, ItsSessionsAreStoredOnlyOnRequest) {
  for (const bool stored : {false, true}) {
    for (Arguments arguments : {Arguments{"load", "viewers", "--viewers", "2", "--particles", "10"},
                                Arguments{"load", "players", "--scene", kHockey, "--matches", "1"}}) {
      if (stored) arguments.emplace_back("--stored");
      Process load(Carom(arguments), environment());
      AwaitStreams(2);
      EXPECT_EQ(Sessions().at(0).at("ephemeral"), !stored) << arguments[1];
      load.Signal(SIGINT);
      load.Wait();
    }
  }
}

TEST_F(Load, PlayersFillTheirMatchesAndHitThePuck) {
  const Json figures = Figures({"players", "--scene", kHockey, "--matches", "3", "--seconds", "4"});
  EXPECT_EQ(figures["sessions"], 3);
  EXPECT_EQ(figures["clients"], 6);
  EXPECT_GT(figures["slowest_ticks_per_second"], 0);
  // The puck starts at rest, so only a paddle can lead to an impact.
  EXPECT_GT(figures["impacts_per_tick"], 0);
  for (const char* rate : {"frames_per_second", "inputs_per_second", "acks_per_second"}) {
    EXPECT_GT(figures[rate]["min"], 0) << rate;
  }
  EXPECT_LE(figures["inputs_per_second"]["mean"], 20.5);
  EXPECT_GT(figures["ack_seconds"]["p50"], 0);
  EXPECT_TRUE(figures["tick_lateness"].is_null());
  EXPECT_THAT(figures["tick_lateness_missing"], HasSubstr("--http"));
}

TEST_F(Load, PlayersWithoutAColliderTakeTurnsToStrike) {
  const std::string scene = CAROM_EXAMPLES "/eight-ball.yaml";
  const Json figures =
      Figures({"players", "--scene", scene, "--matches", "3", "--think", "1", "--seconds", "6"});
  EXPECT_EQ(figures["clients"], 6);
  EXPECT_GT(figures["acks_per_second"]["mean"], 0);
  EXPECT_GT(figures["impacts_per_tick"], 0);
  EXPECT_LT(figures["inputs_per_second"]["mean"], 1);
}

TEST_F(Load, PlayersPlayOnFromRoundToRound) {
  // A round lasts six ticks, and inputs come faster than ticks, so some wait at a restart.
  const std::string scene = folder_.Write("short.yaml", R"(
colliders:
  - {name: wall, plane: {}}
  - {name: bat, sphere: {}, position: [0, 9, 0]}
particles: [{position: [0, 0.1, 0], velocity: [0, -1, 0]}]
seats: [{name: only, colliders: [{name: bat, max_speed: 1, region: {min: [-1, 9, -1], max: [1, 9, 1]}}]}]
rules: [{when: {event: impact}, end_round: {restart_after: 0.05}}])");
  const Json figures =
      Figures({"players", "--scene", scene, "--matches", "20", "--seconds", "3", "--rate", "200"});
  EXPECT_GT(figures["acks_per_second"]["min"], 0);
}

TEST_F(Load, ViewersWatchBallsOfWhichTwoInAHundredBounceInATick) {
  const Json figures =
      Figures({"viewers", "--viewers", "4", "--particles", "2000", "--seconds", "3", "--rate", "30"});
  EXPECT_EQ(figures["clients"], 4);
  EXPECT_EQ(figures["particles"], 2000);
  EXPECT_NEAR(figures["impacts_per_tick"].get<double>() / 2000, 0.02, 0.004);
  // More than the first credits allow.
  EXPECT_GT(figures["frames_per_second"]["min"].get<double>() * figures["seconds"].get<double>(), 16);
  EXPECT_GT(figures["decoded_frames"], 0);
  EXPECT_GT(figures["bytes_per_second"]["min"], 1000);
}

TEST_F(Load, TheRateOfTicksAndTheirLatenessAreThoseOfTheMeasuredTime) {
  // Ticks from before the run, which must not count.
  Ok({"create", "earlier", folder_.Write("fast.yaml", "tick_rate: 1000")});
  ASSERT_TRUE(WaitUntil([&] { return Sessions()[0]["tick"] > 300; }));
  Ok({"delete", "earlier"});

  const Json figures =
      Figures({"viewers", "--viewers", "1", "--seconds", "2", "--http", server_.http_address(), "--scene",
               folder_.Write("slow.yaml", "tick_rate: 10")});
  EXPECT_GT(figures["slowest_ticks_per_second"], 0);
  EXPECT_LT(figures["slowest_ticks_per_second"], 15);
  const Json& lateness = figures["tick_lateness"];
  EXPECT_GT(lateness["ticks"], 0);
  EXPECT_LT(lateness["ticks"], 300);
  EXPECT_LE(lateness["p50_at_most_seconds"], lateness["p99_at_most_seconds"]);
}

TEST_F(Load, AServerThatStallsShowsInTheFigures) {
  Process load(Carom({"load", "viewers", "--viewers", "1", "--particles", "10", "--seconds", "600",
                      "--warm-up", "0", "--http", server_.http_address(), "--json"}),
               environment());
  AwaitStreams(1);
  const auto run_on = [&] {
    const int from = Sessions()[0]["tick"];
    ASSERT_TRUE(WaitUntil([&] { return Sessions()[0]["tick"] > from + 60; }));
  };
  run_on();
  server_.process().Signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(2));
  server_.process().Signal(SIGCONT);
  run_on();
  load.Signal(SIGINT);

  const Json figures = Json::parse(load.Wait().out);
  EXPECT_LT(figures["slowest_ticks_per_second"], 58);
  EXPECT_LT(figures["tick_lateness"]["share_within_5_ms"], 0.99);
  EXPECT_GT(figures["tick_lateness"]["p99_at_most_seconds"], 0.005);
}

TEST_F(Load, LatencyIsTimedForBothKindsOfCommandInAFlowAndAfterIdleSpells) {
  const Json figures = Figures({"latency", "--seconds", "6"});
  for (const char* series :
       {"apply_ticks", "input_ticks", "apply_ticks_after_idle", "input_ticks_after_idle"}) {
    ASSERT_GT(figures[series]["count"], 0) << series;
    EXPECT_GT(figures[series]["p50"], 0) << series;
  }
  // No more spells of over a second fit in.
  EXPECT_LE(figures["apply_ticks_after_idle"]["count"].get<int>() +
                figures["input_ticks_after_idle"]["count"].get<int>(),
            figures["seconds"]);
}

TEST_F(Load, TheTextSaysWhyLatenessWasNotMeasured) {
  const DeadAddress dead;
  const std::string text = Ok({"load", "viewers", "--viewers", "2", "--particles", "10", "--seconds", "1",
                               "--warm-up", "0", "--http", dead.address()});
  EXPECT_THAT(text, HasSubstr("2 clients in 1 session of 10 particles"));
  EXPECT_THAT(text, HasSubstr("not measured: " + dead.address() + "/metrics: Connection refused"));
  EXPECT_THAT(Ok({"load", "latency", "--seconds", "1", "--warm-up", "0", "--http", server_.address()}),
              HasSubstr("not measured: " + server_.address()));
}

TEST_F(Load, CtrlCDeletesItsOwnSessionsAndNoOther) {
  Create("{}");
  Process load(Carom({"load", "players", "--scene", kHockey, "--matches", "2", "--seconds", "600"}),
               environment());
  AwaitStreams(4);
  load.Signal(SIGINT);
  EXPECT_EQ(load.Wait().exit_code, 128 + SIGINT);
  ASSERT_EQ(Sessions().size(), 1);
  EXPECT_EQ(Sessions()[0]["name"], "s");
}

TEST_F(Load, ClientsThatLoseTheirSessionFailTheRunAtOnce) {
  Process load(Carom({"load", "viewers", "--viewers", "3", "--particles", "10", "--seconds", "600"}),
               environment());
  AwaitStreams(3);
  Ok({"delete", Sessions()[0]["name"]});
  const Outcome outcome = load.Wait();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("3 clients: its stream ended with NOT_FOUND"));
  EXPECT_EQ(outcome.err, "carom: 3 of 3 clients failed\n");
}

TEST_F(Load, ClientsOfEveryKindComeBackAfterACrashAndAfterAStop) {
  Process viewers(
      Endless({"viewers", "--viewers", "3", "--particles", "100", "--http", server_.http_address()}),
      environment());
  Process players(Endless({"players", "--scene", kHockey, "--matches", "2"}), environment());
  Process probe(Endless({"latency"}), environment());
  AwaitPlay(8);
  server_.Restart();
  AwaitPlay(8);
  server_.Stop();
  server_.Restart();
  AwaitPlay(8);

  std::vector<Json> reports;
  for (Process* load : {&viewers, &players, &probe}) {
    load->Signal(SIGINT);
    const Json& figures = reports.emplace_back(Json::parse(load->Wait().out));
    EXPECT_EQ(figures["failures"], Json::array()) << figures;
    EXPECT_GE(figures["reconnects"], 2 * figures["clients"].get<int>()) << figures;
    EXPECT_GT(figures["outage_seconds"]["p50"], 0) << figures;
    // A session that goes back by a few ticks must not look like one that leaps ahead.
    EXPECT_GT(figures["slowest_ticks_per_second"], 1) << figures;
    EXPECT_LT(figures["slowest_ticks_per_second"], 70) << figures;
  }
  EXPECT_THAT(reports[0]["tick_lateness_missing"], HasSubstr("clients lost the server"));
  // Had the players' inputs gone unanswered since the crash, two thirds would lack an ack.
  EXPECT_GT(reports[1]["acks_per_second"]["mean"],
            0.75 * reports[1]["inputs_per_second"]["mean"].get<double>());
  EXPECT_EQ(Sessions(), Json::array());
}

TEST_F(Load, AClientLeavesAStreamThatHasGoneSilent) {
  Process load(Endless({"players", "--scene", kHockey, "--matches", "1"}), environment());
  AwaitPlay(2);
  server_.process().Signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(6));  // Twice a client's silence timeout.
  server_.process().Signal(SIGCONT);
  AwaitPlay(2);
  load.Signal(SIGINT);
  const Json figures = Json::parse(load.Wait().out);
  EXPECT_EQ(figures["failures"], Json::array());
  EXPECT_GE(figures["reconnects"], 2);
  EXPECT_GT(figures["outage_seconds"]["max"], 3);
}

TEST_F(Load, SaysWhyEphemeralSessionsAreGoneAfterARestart) {
  Process load(Carom({"load", "viewers", "--viewers", "2", "--particles", "10", "--seconds", "600"}),
               environment());
  AwaitPlay(2);
  server_.Restart();
  const Outcome outcome = load.Wait();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("2 clients: its stream ended with NOT_FOUND"));
  EXPECT_THAT(outcome.out, HasSubstr("only with --stored"));
}

TEST_F(Load, AServerThatStaysAwayFailsTheRun) {
  Process load(
      Carom({"load", "viewers", "--viewers", "1", "--particles", "10", "--seconds", "6", "--warm-up", "0"}),
      environment());
  AwaitStreams(1);
  server_.process().Signal(SIGKILL);
  const Outcome outcome = load.Wait();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("no frame came within .* s: its stream ended with UNAVAILABLE"));
}

TEST_F(Load, RefusesWhatItCannotRun) {
  ExpectFailure(Try({"load", "crowds"}), 2, "expected players, viewers or latency");
  ExpectFailure(Try({"load", "players"}), 2, "give --scene");
  ExpectFailure(Try({"load", "viewers", "--seconds", "601"}), 2, "must be from 1 to 600");
  ExpectFailure(Try({"load", "viewers", "--viewers", "0"}), 2, "must be from 1 to 10000");
  ExpectFailure(Try({"load", "viewers", "--matches", "2"}), 2, "only for players");
  ExpectFailure(Try({"load", "latency", "--http", "7451"}), 2, "HOST:PORT");
  ExpectFailure(Try({"load", "players", "--scene", kHockey, "--matches", "6000"}), 2, "12000 players");
  ExpectFailure(Try({"load", "players", "--scene", folder_.Write("empty.yaml", "{}")}), 1, "has no seats");
  ExpectFailure(Try({"load", "viewers", "--scene", folder_.Write("bad.yaml", "\ndrag: -1")}), 1,
                "bad.yaml:2");
  const DeadAddress dead;
  ExpectFailure(Try({"load", "latency", "--server", dead.address()}), 1, "no server at " + dead.address());
  EXPECT_EQ(Sessions(), Json::array());
}

TEST(GuardedLoad, UsesTheTokenAndTlsOnEveryConnectionAndForTheMetrics) {
  const SelfSigned tls;
  const Server server = GuardedServer(tls.Flags());
  const auto run = [&](const std::string& role, const std::string& http) {
    return RunProgram(
        Carom({"load", "latency", "--seconds", "1", "--warm-up", "0", "--http", http, "--json"}),
        {{"CAROM_SERVER", server.address()},
         {"CAROM_TLS_CA", tls.certificate()},
         {"CAROM_TOKEN", TokenFor(role, "*")}});
  };
  const Outcome admitted = run("admin", server.http_address());
  ASSERT_EQ(admitted.exit_code, 0) << admitted.out << admitted.err;
  EXPECT_GT(Json::parse(admitted.out)["tick_lateness"]["ticks"], 0);
  ExpectFailure(run("player", server.http_address()), 1, "admin");

  // The token must not reach an address that cannot prove who it is.
  const SelfSigned other_tls;
  const Server impostor = GuardedServer(other_tls.Flags());
  EXPECT_THAT(Json::parse(run("admin", impostor.http_address()).out)["tick_lateness_missing"],
              HasSubstr("certificate verify failed"));
}

}  // namespace
}  // namespace carom::test
