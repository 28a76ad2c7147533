// A scene's script, and the rights, commands and events that are made for scripts.
#include "tests/end_to_end/cli/cli_fixture.h"

namespace carom::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr const char* kWorkshop = R"(
colliders:
  - {name: door, box: {}, position: [0, 9, 0], hinge: {axis: [0, 1, 0], inertia: 1, motor: {max_force: 1000}}}
particles: [{group: cue}]
seats:
  - name: left
    colliders: [{name: door, max_angular_speed: 10}]
    strikes: [{group: cue, max_impulse: 4}]
    places: [{group: cue}]
    steers: [{group: cue, max_force: 2}]
    messages: {}
script:
  source: |
    function on_event(event)
      if event.type == "message" then print("heard", event.text) end
      if event.text == "fail" then state.missing.field = 1 end
    end
)";

class CliScripts : public CliTest {
 protected:
  void SetUp() override { Create(kWorkshop); }

  void Apply(const std::string& commands) {
    Ok({"apply", "s", folder_.Write("commands.yaml", "commands:\n" + commands)});
  }

  [[nodiscard]] static bool Shows(const Process& process, const std::string& text) {
    return WaitUntil([&] { return process.Out().find(text) != std::string::npos; });
  }
};

TEST_F(CliScripts, PlacesSteersAndDrivesForASeat) {
  EXPECT_EQ(Ok({"act", "s", "left", "--place", "1", "--at", "3,0,0"}),
            "tick 0: placed particle 1 for left\n");
  EXPECT_EQ(Ok({"act", "s", "left", "--force", "0,0,5"}),
            "tick 0: steered for left, held to the seat's limits\n");
  EXPECT_EQ(Ok({"act", "s", "left", "--drive-to", "30"}), "tick 0: drove collider 1 for left\n");
  Ok({"step", "s", "60"});
  ExpectNear(Particles().at(0).at("position"), {3, 0, 1});
  EXPECT_NEAR(State().at("colliders").at(0).at("joint_position"), 30, 0.1);
}

TEST_F(CliScripts, EachEventHasOnlyTheFieldsOfItsKind) {
  Ok({"act", "s", "left", "--strike", "1", "--impulse", "2,0,0", "--at-tick", "1"});
  Ok({"act", "s", "left", "--message", "hello", "--at-tick", "2"});
  Ok({"set-state", "s", "1", "--velocity", "0,0,0", "--at-tick", "4"});
  std::vector<Json> events = ParseLines(Ok({"step", "s", "10", "--type", "strike,message,print,rest"}));
  for (Json& event : events) EXPECT_EQ(event.erase("time") + event.erase("tick"), 2);
  ASSERT_EQ(events.size(), 4);
  EXPECT_EQ(events[0].erase("position"), 1);
  EXPECT_EQ(Json(events), Json::parse(R"([
    {"type": "strike", "particle": 1, "normal": [1, 0, 0], "impulse": 2, "seat": "left"},
    {"type": "message", "seat": "left", "text": "hello"},
    {"type": "print", "text": "heard hello"},
    {"type": "rest"}])"));
}

TEST_F(CliScripts, ShowsStatusesStandInsAndWhatTheScriptPrints) {
  Process score(Carom({"watch", "s", "--score"}), environment());
  Process figures(Carom({"watch", "s"}), environment());
  ASSERT_TRUE(WaitUntil([&] { return Info().at("viewer_count") == 2; }));
  Apply(R"(
- set_display: {status: Hole 1, card: {rows: [{cells: [Hole, "1"]}, {cells: [Ann, "3"]}]}}
- change_seat: {seat: left, rights: {strike: false}, status: Wait, stand_in: Robo}
- act: {seat: left, intent: {message: hello}})");
  Ok({"step", "s", "1"});
  EXPECT_THAT(Ok({"info", "s"}),
              HasSubstr("status     Hole 1\ncard       Hole | 1\ncard       Ann | 3\n"
                        "seat       left: free, played by \"Robo\"; moves door; strikes cue (off); "
                        "places cue; steers cue; sends messages\nstatus     for left: Wait\n"));
  EXPECT_TRUE(Shows(score, "status: Hole 1\nstatus for left: Wait\n")) << score.Out();
  EXPECT_TRUE(Shows(score, "script: heard hello\n")) << score.Out();
  EXPECT_TRUE(Shows(figures, "script: heard hello\n")) << figures.Out();
}

TEST_F(CliScripts, AFailedScriptIsShownAndReplacedFromAFileThatWindowsSaved) {
  Ok({"act", "s", "left", "--message", "fail", "--at-tick", "1"});
  ExpectFailure(Try({"step", "s", "5"}), 1, "line 3");
  EXPECT_THAT(Ok({"info", "s"}), HasSubstr("stopped    the script failed: line 3: "));
  EXPECT_THAT(Ok({"list"}), HasSubstr("stopped: the script failed: line 3: "));

  const Outcome broken = Try({"set-script", "s", folder_.Write("broken.lua", "x = 1\r\n\r\nif then\r\n")});
  EXPECT_EQ(broken.exit_code, 1);
  EXPECT_THAT(broken.err, ContainsRegex("broken.lua:3: "));
  ExpectFailure(Try({"set-script", "s", folder_.Write("empty.lua", "")}), 1, "empty.lua: is empty");
  const std::string mended =
      "\xEF\xBB\xBF"
      "function on_event(event)\r\n  print('é', event.text)\r\nend";
  EXPECT_THAT(Ok({"set-script", "s", folder_.Write("mended.lua", mended)}), HasSubstr(": set the script\n"));
  EXPECT_EQ(ParseLines(Ok({"step", "s", "1", "--type", "print"})).at(0).at("text"), "é fail");
}

}  // namespace
}  // namespace carom::test
