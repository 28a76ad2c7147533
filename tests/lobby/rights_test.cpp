// Turns, steering, placing and driving, and what a session with a script tells its streams.
#include <algorithm>
#include <numbers>
#include <random>

#include "tests/lobby/hosted_game.h"

namespace carom::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string kArena = R"(
  colliders { name: 'post' sphere { radius: 0.2 } position: [1, 0, 0] }
  colliders { name: 'zone' box {} position: [-1, 0, 0] sensor: true }
  colliders { name: 'flap' box {} position: [0, 9, 0]
              hinge { axis: [0, 0, 1] inertia: 1 limits: [-10, 30] motor { max_force: 1e4 } } }
  colliders { name: 'bat' box {} position: [0, -9, 0] }
  particles { group: 'cue' mass: 2 radius: 0.1 }
  particles { group: 'other' position: [0, 0, 1] }
  seats { name: 'a' colliders { name: 'flap' max_angular_speed: 1 } colliders { name: 'bat' max_speed: 1 }
          strikes { group: 'cue' max_impulse: 2 plane: [0, 3, 0] max_offset: 0.5 at_rest: true rate: 100 }
          places { group: 'cue' region { min: [-2, 0, -2] max: [2, 0, 2] } }
          steers { group: 'cue' max_force: 4 plane: [0, 1, 0] }
          spawns { particle { position: [0, 5, 0] lifetime: 0.01 } rate: 7 } messages {} }
  seats { name: 'b' }
)";

class Rights : public HostedGame {
 protected:
  Rights() { Create(kArena).last(); }

  Answer<v1::ApplyResponse> Act(const std::string& intent, const std::string& seat = "a") {
    return Command("act { seat: '" + seat + "' intent { " + intent + " } }");
  }
  static auto Denied(Code code, const std::string& start) {
    return Refused(code, "commands[0].act.intent." + start);
  }
  void SetScript(const std::string& source) { Command("set_script { source: \"" + source + "\" }").last(); }
  double FlapDegrees() {
    return Drain<v1::GetStateResponse>(
               *Start(&SessionsHandler::GetState, "session: 's' colliders: true omit_particles: true"))
        .last()
        .colliders(2)
        .joint_position();
  }
};

TEST_F(Rights, SwitchOffAndOnUntilAReset) {
  Command("change_seat { rights { strike: false place: false } }").last();
  EXPECT_THAT(Act("strike { particle: 1 }"),
              Denied(Code::kFailedPrecondition, "strike: you may not strike now"));
  Command("change_seat { seat: 'a' rights { strike: true } }").last();
  EXPECT_TRUE(Act("strike { particle: 1 }").status.ok());
  EXPECT_FALSE(Describe().standing().seats(0).rights().place());
  EXPECT_FALSE(Describe().standing().seats(1).rights().strike());
  Command("reset {}").last();
  EXPECT_TRUE(Describe().standing().seats(0).rights().place());
  EXPECT_THAT(Act("message: 'hi'", "b"), Denied(Code::kPermissionDenied, "message"));
  EXPECT_THAT(Act("steer {}", "b"), Denied(Code::kPermissionDenied, "steer"));
}

// Half a radius above the centre gives a spin of 5/4 of rolling.
TEST_F(Rights, StrikeKeepsToPlaneOffsetAndRest) {
  EXPECT_TRUE(
      Act("strike { particle: 1 impulse: [0, 50, -30] offset: [0, 7, 0] }").last().results(0).limited());
  EXPECT_THAT(State().particles(0).velocity(), IsNear(0, 0, -1));
  EXPECT_THAT(State().particles(0).spin(), IsNear(-12.5, 0, 0));
  Step(5).last();
  EXPECT_THAT(Act("strike { particle: 1 }"), Denied(Code::kFailedPrecondition, "strike: wait until"));
}

TEST_F(Rights, PlaceKeepsToItsRegionAndNeedsRoom) {
  for (const std::string taken : {"[0.8, 0, 0]", "[1, 0, 0]", "[0.1, 0, 1]"}) {
    EXPECT_THAT(Act("place { particle: 1 position: " + taken + " }"),
                Denied(Code::kFailedPrecondition, "place.position: there is no room"));
  }
  EXPECT_THAT(Act("place { particle: 2 position: [0, 0, 0] }"),
              Denied(Code::kPermissionDenied, "place.particle"));
  for (const std::string free : {"[0.01, 0, 0]", "[0.7, 0, 0]", "[-1, 0, 0]"})
    EXPECT_FALSE(Act("place { particle: 1 position: " + free + " }").last().results(0).limited());
  EXPECT_TRUE(Act("place { particle: 1 position: [9, 9, 0] }").last().results(0).limited());
  EXPECT_THAT(State().particles(0).position(), IsNear(2, 0, 0));
}

TEST_F(Rights, SteeringHoldsUntilTheRightOrThePlayerGoes) {
  const auto speed_after_a_second = [&] {
    Step(60).last();
    return -State().particles(0).velocity(2);
  };
  const std::string steer = "steer { force: [0, 9, -9] torque: [1, 0, 0] }";
  EXPECT_TRUE(Act(steer).last().results(0).limited());
  EXPECT_NEAR(speed_after_a_second(), 2, 1e-9);
  EXPECT_THAT(State().particles(0).spin(), IsNear(0, 0, 0));
  Command("change_seat { rights { steer: false } }").last();
  EXPECT_NEAR(speed_after_a_second(), 2, 1e-9);

  Command("change_seat { rights { steer: true } }").last();
  const Stream stream = Play(Join().last());
  stream.Send("inputs { sequence: 1 intent { " + steer + " } }");
  EXPECT_NEAR(speed_after_a_second(), 4, 1e-9);
  stream.Drop();
  EXPECT_NEAR(speed_after_a_second(), 4, 1e-9);
}

TEST_F(Rights, DriveKeepsToSpeedAndLimits) {
  Act("drive { to: 90 }").last();
  Step(15).last();
  EXPECT_NEAR(FlapDegrees(), 0.25 * 180 / std::numbers::pi, 0.01);
  Step(60).last();
  EXPECT_NEAR(FlapDegrees(), 30, 1e-6);
  EXPECT_TRUE(Act("drive { speed: -50 }").last().results(0).limited());
  Step(15).last();
  EXPECT_NEAR(FlapDegrees(), 30 - 0.25 * 180 / std::numbers::pi, 0.01);
  EXPECT_THAT(Act("drive { collider: 'bat' }"), Denied(Code::kFailedPrecondition, "drive.collider"));
}

TEST_F(Rights, AMotorThatRunsStopsWhenTheRightOrThePlayerGoes) {
  for (const char* going : {"change_seat { rights { move: false } }", "set_players {}"}) {
    Command("reset {}").last();
    Command("set_players { players { seat: 'a' id: 1 } }").last();
    Act("drive { speed: 0.1 }").last();
    Step(60).last();
    Command(going).last();
    Step(60).last();
    EXPECT_NEAR(FlapDegrees(), 0.1 * 180 / std::numbers::pi, 0.01) << going;
  }
}

TEST_F(Rights, AScriptHearsOfAStrikeBeforeOneByAnotherRight) {
  Create(R"(particles {} particles { group: 'b' position: [1, 0, 0] }
            seats { name: 'a' strikes { max_impulse: 1 } strikes { group: 'b' max_impulse: 1 }
                    bindings { keys: 'Left Shift' press { strike { particle: 1 } } } }
            script { source: 'function on_event(e) carom.apply{change_seat = {rights = {strike = false}}} end' })",
         "turns")
      .last();
  Stream stream = Play(Join("", {}, "turns").last());
  EXPECT_EQ(stream.Next().setting().seats(0).bindings(0).keys(0), "left shift");
  stream.Send(
      "inputs { sequence: 1 intent { strike { particle: 1 } } } "
      "inputs { sequence: 2 intent { strike { particle: 2 } } }");
  Apply("commands { set_clock { paused: false } }", "turns").last();
  const v1::Frame frame = stream.Until(
      [](const v1::Frame& seen) { return !seen.acks().empty() && seen.acks().rbegin()->sequence() == 2; });
  EXPECT_EQ(frame.acks().rbegin()->reason(), "you may not strike now");
}

TEST_F(Rights, RateRefusesNobodyWhoKeepsItAndGivesTheHastyNothing) {
  const Stream stream = Play(Join().last());
  int sequence = 0;
  // Sends a spawn at each of these ticks, and counts those that were applied.
  const auto count_applied = [&](const std::vector<int>& arrivals) {
    int applied = 0;
    for (int tick = 0; tick < 330; ++tick) {
      for (auto due = std::ranges::count(arrivals, tick); due > 0; --due)
        stream.Send(fmt::format("inputs {{ sequence: {} intent {{ spawn {{}} }} }}", ++sequence));
      const v1::Frame frame = stream.UntilTick(Step(1).last().tick());
      for (const v1::InputAck& ack : frame.acks()) applied += int{ack.error().empty()};
    }
    return applied;
  };
  std::mt19937 random(1);
  std::vector<int> steady;
  std::vector<int> hasty;
  // The link's delay varies by up to 200 ms, which is more than the time between two.
  steady.reserve(35);
  hasty.reserve(600);
  for (int i = 0; i < 35; ++i) steady.push_back(i * 60 / 7 + static_cast<int>(random() % 13));
  for (int i = 0; i < 600; ++i) hasty.push_back(i / 2);
  EXPECT_EQ(count_applied(steady), 35);
  // Five seconds, and the quarter of one for which the last may wait.
  EXPECT_EQ(count_applied(hasty), 37);
}

TEST_F(Rights, OnlyAScriptOrAFilterBringsTheNewEvents) {
  const auto types_of = [](const auto& events) {
    std::vector<int> types;
    for (const v1::Event& event : events) types.push_back(event.type());
    return types;
  };
  const auto play = [&](const std::string& filter) {
    Apply(fmt::format("at_tick: {} commands {{ act {{ seat: 'a' intent {{ strike {{ particle: 1 }} }} }} }}",
                      State().tick() + 1))
        .last();
    const v1::StepResponse end = Step(4, "events { " + filter + " }").last();
    return types_of(end.events());
  };
  EXPECT_THAT(play(""), ElementsAre());
  EXPECT_THAT(play("types: [STRIKE, REST]"), ElementsAre(v1::Event::STRIKE, v1::Event::REST));
  SetScript("function on_event(e) print(e.type) end");
  EXPECT_THAT(play(""), ElementsAre(v1::Event::STRIKE, v1::Event::REST, v1::Event::PRINT, v1::Event::PRINT));

  const Stream admin = Follow("events { types: [MESSAGE, PRINT, REST] }");
  const Stream guest = Follow("events {}", Guest("g"));
  Act("message: 'secret'").last();
  Act("strike { particle: 1 }").last();
  const v1::StepResponse end = Step(100, "until_event { types: REST }").last();
  EXPECT_EQ(end.ticks_done(), 1);
  EXPECT_EQ(admin.UntilTick(end.tick()).events(0).text(), "secret");
  EXPECT_THAT(types_of(guest.UntilTick(end.tick()).events()),
              ElementsAre(v1::Event::STRIKE, v1::Event::REST));
}

TEST_F(Rights, APlayerIsToldTheScriptsReasonAndTheScriptOfThePlayer) {
  SetScript(
      "function on_act() return 'Not your turn: wait' end "
      "function on_event(e) carom.apply{set_display = {status = e.member.name .. ' ' .. e.type}} end");
  const v1::Ticket ticket = Join("name: 'Ada'").last();
  const Stream stream = Play(ticket);
  stream.Until([](const v1::Frame& frame) { return frame.standing().status() == "Ada joined"; });
  stream.Send("inputs { sequence: 1 intent { strike { particle: 1 } } }");
  EXPECT_EQ(stream.UntilTick(Step(1).last().tick()).acks(0).reason(), "Not your turn: wait");
  const Stream other = Follow();
  Leave(ticket).last();
  other.Until([](const v1::Frame& frame) { return frame.standing().status() == "Ada left"; });
}

TEST_F(Rights, AFailingScriptStopsItsSessionAndItsStep) {
  SetScript("function on_start() carom.after(0.05, '') end\\nfunction on_timer() error('oops') end");
  EXPECT_THAT(Step(3), Refused(Code::kFailedPrecondition, "the script failed: line 2: oops"));
  EXPECT_EQ(Describe().info().stop_reason(), "the script failed: line 2: oops");
  Command("set_clock { paused: false }").last();
  Follow().Until([](const v1::Frame& frame) { return frame.info().paused(); });
  EXPECT_EQ(State().tick(), 4);
  SetScript("function on_timer() carom.apply{set_metadata = {entries = {timer = 'came'}}} end");
  Step(1).last();
  EXPECT_EQ(Describe().metadata().at("timer"), "came");
  EXPECT_EQ(Describe().info().stop_reason(), "");
}

TEST_F(Rights, AreCheckedInTheScene) {
  for (const auto& [seat, problem] : {
           std::pair{"steers { max_force: 1 } } seats { name: 'b' steers { max_force: 1 }", "is given twice"},
           {"steers {}", "needs a max_force or a max_torque"},
           {"places { group: 'typo' }", "no group"},
           {"strikes { max_impulse: 1 max_offset: 2 }", "max_offset"},
           {"bindings { keys: 'f13' stick {} }", "is none of a to z"},
           {"bindings { keys: 'a' press { message: 'hi' } }", "press: the seat has no right"},
           {"steers { max_force: 1 } bindings { keys: ['w', 's'] stick {} }", "come in fours"},
           {"bindings {}", "needs either press"},
       }) {
    EXPECT_THAT(Create(std::string("seats { name: 'a' ") + seat + " }", "t").status.message,
                HasSubstr(problem));
  }
}

}  // namespace
}  // namespace carom::server
