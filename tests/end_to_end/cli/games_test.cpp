// Labels, seats, spectators and the referee's subcommands.
#include <csignal>
#include <deque>

#include "tests/end_to_end/cli/cli_fixture.h"

namespace carom::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kRange = R"(
labels: {game: range, level: 3}
metadata: {title: The range}
colliders: [{name: bat, sphere: {}, position: [0, 5, 0]}]
particles: [{group: balls}, {group: dust, position: [9, 0, 0]}, {group: dust, position: [-9, 0, 0]}]
seats:
  - name: left
    colliders: [{name: bat, max_speed: 60, region: {max: [2, 9, 9]}}]
    spawns: [{particle: {group: shots, position: [0, -5, 0]}, max_speed: 10}]
    strikes: [{group: balls, max_impulse: 4}]
counters: [{name: hits}, {name: lives, value: 3}]
rules: [{when: {counter: lives, reaches: 0}, end_round: {winner: the house}}]
)";

class CliGames : public CliTest {
 protected:
  Json Session() { return Json::parse(Ok({"info", "s", "--json"})); }

  std::vector<std::string> Listed(Arguments filters) {
    filters.insert(filters.begin(), {"list", "--json"});
    const Json list = Json::parse(Ok(filters));
    std::vector<std::string> names;
    for (const Json& session : list.at("sessions")) names.push_back(session.at("name"));
    return names;
  }

  [[nodiscard]] static bool Prints(const Process& process, const std::string& text) {
    return WaitUntil([&] { return process.Out().find(text) != std::string::npos; });
  }
};

TEST_F(CliGames, ListsByLabelAndFreeSeat) {
  Ok({"create", "a", folder_.Write("a.yaml", kRange), "--label", "level=4,5=x", "--label", "ranked"});
  Ok({"create", "b", kHockey});
  Ok({"create", "c", folder_.Write("c.yaml", "labels: {game: none}")});
  EXPECT_THAT(Ok({"list"}), ContainsRegex("\na .* 0/1 +running +stored +game=range level=4,5=x ranked\n"
                                          "b .* 0/2 +waiting for players +stored +game=hockey\n"));
  EXPECT_THAT(Listed({"--label", "game=hockey"}), ElementsAre("b"));
  EXPECT_THAT(Listed({"--label", "game", "--label", "ranked"}), ElementsAre("a"));
  EXPECT_THAT(Listed({"--free-seat"}), ElementsAre("a", "b"));
}

TEST_F(CliGames, WatchesMatchesComeAndGo) {
  Ok({"create", "hockey", kHockey, "--paused"});
  EXPECT_THAT(Ok({"list"}), EndsWith("game=hockey  (game)\n"));
  EXPECT_THAT(Ok({"info", "hockey"}), HasSubstr("lobby      a game: players meet in its matches\n"));
  Process all(Carom({"list", "--watch"}), environment());
  Process matches(Carom({"list", "--watch", "--game", "hockey", "--json"}), environment());
  ASSERT_TRUE(Prints(all, "added hockey\n"));
  ASSERT_TRUE(Prints(matches, R"({"removed":[],"added":[]})"));

  Process bot(Carom({"bot", "hockey", "--match"}), environment());
  ASSERT_TRUE(Prints(bot, "playing red in hockey~"));
  const std::string match = Listed({"--game", "hockey"}).at(0);
  EXPECT_THAT(Ok({"info", match}), HasSubstr("lobby      needs 1 more player\n"));
  ASSERT_TRUE(Prints(all, "added " + match + "\n"));
  Ok({"delete", match});
  ASSERT_TRUE(Prints(all, "removed " + match + "\n"));
  ASSERT_TRUE(Prints(matches, R"({"removed":[")" + match + "\"],\"added\":[]}\n"));
  EXPECT_EQ(ParseLines(matches.Out()).at(1).at("added").at(0).at("name"), match);
}

TEST_F(CliGames, BotsThatEachLoseTheirOpponentMeet) {
  Ok({"create", "hockey", kHockey, "--paused"});
  std::deque<Process> bots;
  for (int i = 0; i < 4; ++i) {
    bots.emplace_back(Carom({"bot", "hockey", "--match"}), environment());
    ASSERT_TRUE(Prints(bots.back(), "red 0, blue 0\n"));
  }
  // Both that stay have the seat red, so the one that moves must turn round.
  for (const int leaver : {1, 3}) {
    bots[leaver].Signal(SIGINT);
    EXPECT_EQ(bots[leaver].Wait().exit_code, 0);
  }
  const auto has_moved = [&](int bot) {
    return bots[bot].Out().find("playing blue in") != std::string::npos;
  };
  ASSERT_TRUE(WaitUntil([&] { return has_moved(0) || has_moved(2); }));
  EXPECT_THAT(Ok({"list"}), HasSubstr(" 2/2  running"));
  Process& moved = bots[has_moved(0) ? 0 : 2];
  moved.Signal(SIGINT);
  EXPECT_EQ(moved.Wait().exit_code, 0);
  EXPECT_THAT(Ok({"list"}), Not(HasSubstr(" 2/2 "))) << "it gives up its new seat";
}

TEST_F(CliGames, ARefusalNamesTheLineOrTheOption) {
  const std::string long_text(5000, 'x');
  const std::vector<std::pair<std::string, std::string>> scenes = {
      {"labels: {a: " + long_text + "}", "2: labels"},
      {"counters: [{name: n}]\nrules:\n- add: {counter: n}\n  when: {event: enter, collider: absent}",
       "5: rules[0].when.collider: "},
      {"colliders: [{name: c, box: {}}]\nseats:\n- name: s\n  colliders:\n  - name: c\n    max_speed: -1",
       "7: seats[0].colliders[0].max_speed: "}};
  for (const auto& [scene, error] : scenes)
    ExpectFailure(Try({"create", "s", folder_.Write("bad.yaml", "seed: 1\n" + scene)}), 1,
                  "bad.yaml:" + error);
  ExpectFailure(Try({"create", "s", kHockey, "--label", "a=" + long_text}), 1, "or in a --label");
  ExpectFailure(Try({"create", "s", folder_.Write("bare.yaml", "{}"), "--label", long_text}), 1,
                "carom: --label: ");
  ExpectFailure(Try({"create", "s", kHockey, "--idle-timeout", "-1"}), 1, "carom: --idle-timeout: ");
}

TEST_F(CliGames, ANewSessionOfAnyOriginCanExpire) {
  Create(kRange);
  const std::string file = folder_.path() / "s.carom";
  Ok({"save", "s", file});
  Ok({"create", "created", kHockey, "--idle-timeout", "0.1"});
  Ok({"restore", "restored", file, "--idle-timeout", "0.1"});
  Ok({"fork", "s", "forked", "--idle-timeout", "0.1"});
  EXPECT_TRUE(WaitUntil([&] { return Listed({}) == std::vector<std::string>{"s"}; }));
}

TEST_F(CliGames, ARefereeKeepsTheScoreAndEndsTheRound) {
  Create(kRange);
  EXPECT_EQ(Ok({"change-counter", "s", "hits", "--add", "-2"}), "tick 0: changed the counter hits\n");
  Ok({"set-metadata", "s", "note", "a, [b]"});
  Ok({"set-metadata", "s", "title", ""});
  EXPECT_EQ(Session().at("metadata"), Json::parse(R"({"note": "a, [b]"})"));
  EXPECT_EQ(Session().at("standing").at("counters").at(0).at("value"), -2);
  Ok({"change-counter", "s", "lives", "--set", "0"});
  EXPECT_THAT(Ok({"info", "s"}),
              HasSubstr("label      game=range\nlabel      level=3\nmetadata   note=a, [b]\n"
                        "score      hits -2, lives 0; the house wins\n"
                        "seat       left: free; moves bat; spawns shots; strikes balls\n"));
  Ok({"reset", "s"});
  Ok({"end-round", "s", "--winner", "left", "--restart-after", "2"});
  EXPECT_THAT(Ok({"info", "s"}), HasSubstr("lives 3; left wins; the next round starts at tick 120\n"));
  ExpectFailure(Try({"change-counter", "s", "absent", "--add", "1"}), 1, "carom: COUNTER: ");
}

TEST_F(CliGames, ActsForASeatWithinItsLimits) {
  Create(kRange);
  EXPECT_EQ(Ok({"act", "s", "left", "--to-position", "7,5,0"}),
            "tick 0: drove collider 1 for left, held to the seat's limits\n");
  EXPECT_EQ(Ok({"act", "s", "left", "--velocity", "0,-3,0"}), "tick 0: spawned particle 4 for left\n");
  Ok({"act", "s", "left", "--strike", "1", "--impulse", "0,0,9"});
  Ok({"step", "s", "10"});
  ExpectNear(Session().at("motions").at(0).at("position"), {2, 5, 0});
  ExpectNear(Particles().at(0).at("velocity"), {0, 0, 4});
  ExpectNear(Particles().at(3).at("velocity"), {0, -3, 0});
  EXPECT_EQ(Setting().at("seats").at(0).at("colliders").at(0).at("region"),
            Json::parse(R"({"max": [2, 9, 9]})"));
  ExpectFailure(Try({"act", "s", "right", "--spawn"}), 1, "carom: SEAT: ");
}

TEST_F(CliGames, WatchesAPartOfTheSession) {
  Create(kRange);
  const auto seen = [&](Arguments view) {
    view.insert(view.begin(), {"watch", "s", "--seconds", "0.01", "--json"});
    return Json::parse(Ok(view)).at("particles");
  };
  EXPECT_EQ(seen({}), 3);
  EXPECT_EQ(seen({"--view-group", "dust"}), 2);
  EXPECT_EQ(seen({"--view-group", "dust", "--view-min", "-1,-1,-1"}), 1);
}

TEST_F(CliGames, ASpectatorComesAndGoesAndItsNameStaysText) {
  Create(kRange);
  Process score(Carom({"watch", "s", "--score"}), environment());
  Process events(Carom({"watch", "s", "--type", "joined"}), environment());
  ASSERT_TRUE(WaitUntil([&] { return Info().at("viewer_count") == 2; }));
  ASSERT_TRUE(Prints(score, "hits 0, lives 3\n"));
  const std::string name = "{} \"é\" %s";
  Process spectator(Carom({"watch", "s", "--name", name}), environment());
  const std::string shown = R"("{} \"é\" %s" (member 1))";
  ASSERT_TRUE(Prints(score, shown + " is watching\n")) << score.Out() << spectator.Err();
  ASSERT_TRUE(Prints(spectator, "paused  hits 0, lives 3\n"));
  EXPECT_THAT(Ok({"info", "s"}), HasSubstr("spectator  " + shown + "\n"));
  ASSERT_TRUE(Prints(events, "\n"));
  const Json joined = ParseLines(events.Out()).at(0);
  EXPECT_EQ(joined.at("type"), "joined");
  EXPECT_EQ(joined.at("member").at("name"), name);
  EXPECT_FALSE(joined.contains("position"));

  spectator.Signal(SIGINT);
  EXPECT_EQ(spectator.Wait().exit_code, 0);
  EXPECT_EQ(Session().at("members"), Json::array());
  EXPECT_TRUE(Prints(score, shown + " left\n"));
  Ok({"end-round", "s"});
  EXPECT_TRUE(Prints(score, "hits 0, lives 3; nobody wins\n"));
}

TEST_F(CliGames, MetadataCannotBreakOrReverseItsLine) {
  Create(kRange);
  const std::string text = "a\u202Eb\u202C\u2028";
  Ok({"set-metadata", "s", "title", text});
  EXPECT_THAT(Ok({"info", "s"}), HasSubstr(R"(title=a\u202eb\u202c\u2028)"));
  EXPECT_THAT(Ok({"info", "s", "--json"}), Not(HasSubstr("\u2028")));
  EXPECT_EQ(Session().at("metadata").at("title"), text);
}

TEST_F(CliGames, KicksAPlayerByItsSeat) {
  Ok({"create", "s", kHockey});
  ExpectFailure(Try({"kick", "s", "blue"}), 1, "nobody holds a seat \"blue\" in s");
  Process bot(Carom({"bot", "s", "--seat", "blue", "--name", "Ann"}), environment());
  ASSERT_TRUE(WaitUntil([&] {
    return Ok({"info", "s"}).find("seat       blue: \"Ann\" (member 1);") != std::string::npos;
  }));
  EXPECT_THAT(Ok({"kick", "s", "blue"}), EndsWith("member 1\n"));
  EXPECT_EQ(bot.Wait().exit_code, 1);
  EXPECT_EQ(Info().at("seats_taken"), 0);
}

}  // namespace
}  // namespace carom::test
