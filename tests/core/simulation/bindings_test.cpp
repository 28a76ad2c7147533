// What a script hears of its session, and what it can do to it.
#include "tests/core/simulation/scripted.h"

namespace carom {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

using Bindings = Scripted;

constexpr char kCourse[] = R"(
  gravity: [0, -10, 0]
  colliders { name: 'floor' plane {} material { restitution: 0 } }
  colliders { name: 'cup' sphere { radius: 0.1 } position: [1, 0, 0] sensor: true }
  colliders { name: 'ramp' mesh { vertices: [5, 0, 0, 6, 1, 0, 5, 0, 1] triangles: [0, 1, 2] smooth: 20 } color: '#102030' }
  colliders { name: 'gate' box {} position: [0, 9, 0] hinge { axis: [0, 0, 1] inertia: 1 } angular_velocity: [0, 0, 1] }
  particles { position: [0, 0.05, 0] group: 'ball' color: '#ff0000' material { friction: 1 rolling_resistance: 0.1 } }
  particles { position: [0, 0.05, 3] group: 'jack' }
  seats { name: 'red' strikes { group: 'ball' max_impulse: 5 at_rest: true rate: 100 } messages {} }
  seats { name: 'blue' rights { strike: false } }
  counters { name: 'red' value: 2 })";

TEST_F(Bindings, AnImpactHasItsFieldsAndTheNamesOfItsSides) {
  Load(R"(function on_event(e)
    print(e.type, e.tick, ('%.3f'):format(e.time), e.particle, e.group, e.collider, e.collider_name, e.other_group, e.other,
          e.normal[1], e.impulse, carom.tick())
  end)");
  Run(60);
  EXPECT_EQ(Printed(), "impact 29 0.475 1 ball 1 room walls nil -1.0 4.0 29");
}

TEST_F(Bindings, ReadsTheSession) {
  EXPECT_EQ(Start("local b = carom.ball(1) print(b.id, b.position[2], b.velocity[1], b.radius, b.mass, "
                  "b.group, b.color, carom.ball(9))",
                  kCourse),
            "1 0.05 0.0 0.05 1.0 ball #ff0000 nil");
  EXPECT_EQ(Start("print(#carom.balls(), carom.balls('jack')[1].id, #carom.balls('none'), "
                  "#carom.colliders(), carom.collider('x'), "
                  "carom.collider(2).inside, carom.collider('gate').joint_position, carom.counter('red'), "
                  "carom.round().over)",
                  kCourse),
            "2 2 0 4 nil 0 0.0 2 false");
  EXPECT_EQ(
      Start(
          "local s = carom.seats() print(#s, s[2].name, s[1].rights.strike, s[2].rights.strike, s[1].player)",
          kCourse),
      "2 blue true false nil");
  EXPECT_EQ(Start("local hit = carom.query{cast = {origin = {0, 0.05, 1}, direction = {0, 0, 1}}}.hits[1] "
                  "print(hit.particle, hit.collider, ('%.2f'):format(hit.time), #carom.query{overlap = "
                  "{position = {0, 5, 0}}}.particles, "
                  "carom.query{totals = {}}.mass)",
                  kCourse),
            "2 nil 1.95 0 2.0");
}

TEST_F(Bindings, SpawnsGiveTheIdsThatTheyWillHave) {
  Load(R"(function on_start()
    local one = carom.apply{spawn = {position = {0, 0.5, 0}}}
    local cloud = carom.apply{spawn = {count = 3, spread = {0.5, 0.5, 0.5}}}
    local last = carom.apply{spawn = {group = 'last'}}
    carom.apply{set_state = {id = last, position = {0.7, 0.7, 0.7}}}
    print(one, cloud, last, carom.ball(one))
  end)");
  EXPECT_EQ(Printed(), "2 3 6 nil");
  EXPECT_EQ(simulation->world().StateOf(*simulation->world().Find(physics::ParticleId{6})).position,
            Vec3(0.7));
}

TEST_F(Bindings, ABadCommandNamesItsLineAndItsKey) {
  for (const auto& [command, problem] : {
           std::pair{"spawn = {velocty = 1}", "spawn: there is no key \"velocty\""},
           {"spawn = {position = {x = 1, y = 2, z = 3}}", "spawn.position: must be a list"},
           {"spawn = {position = {1, 2}}", "spawn.position: "},
           {"spawn = {radius = '1'}", "spawn.radius: is a string, but must be a number"},
           {"spawn = {radius = 0/0}", "spawn.radius: "},
           {"spawn = {count = 1.5}", "spawn.count: 1.5 is not a whole number"},
           {"spawn = {group = '\\xFF'}", "spawn.group: is not valid UTF-8"},
           {"spawn = {}, reset = {}", "give either reset or spawn, not both"},
           {"", "the command: is empty"},
           {"reset = {}", "reset: may not come in the same tick as on_start"},
           {"script_progress = {}", "script_progress: is only for"},
           {"set_players = {}", "set_players: is not for scripts"},
           {"set_parameters = {pairs = {{groups = {'a', 'b'}, response = 'glue'}}}",
            "set_parameters.pairs[1].response: \"glue\""},
           {"remove = {ids = {7}}", "remove.ids"},
           {"add_collider = {mesh = {hash = ('0'):rep(64)}}", "add_collider.mesh.hash"},
       }) {
    EXPECT_THAT(Start(std::string("carom.apply{spawn = {}}\ncarom.apply{") + command + "}\n"),
                StartsWith(std::string("script: line 2: ") + problem));
  }
}

TEST_F(Bindings, TimersComeInOrderAndCanBeCancelled) {
  Load(R"(
    function on_start() carom.after(0.5, 'late') carom.after(0.1, 'a') carom.after(0.1, 'b') carom.after(0.1, 'c') carom.after(0, 'now') end
    function on_timer(name) print(name, carom.tick()) if name == 'a' then carom.cancel('b') end end)",
       "");
  EXPECT_FALSE(simulation->IsAtRest());
  Run(40);
  EXPECT_EQ(Printed(), "now 1; a 6; c 6; late 30");
  EXPECT_TRUE(simulation->IsAtRest());
}

// At 1.4 m/s it rolls at 1 m/s after 0.04 s, and resistance then takes 1 m/s from it each second.
TEST_F(Bindings, EveryStrikeIsFollowedByOneRestThoughAColliderTurns) {
  Load(
      "function on_event(e) if e.type ~= 'impact' then print(e.type, e.seat, e.group, e.impulse, e.tick) end "
      "end",
      kCourse);
  Run(10);
  const std::string strike = "act { seat: 'red' intent { strike { particle: 1 impulse: ";
  EXPECT_EQ(Apply(strike + "[-1.4, 0, 0] } } }"), "");
  Run(30);
  EXPECT_THAT(Apply(strike + "[1, 0, 0] } } }"), HasSubstr("wait until the balls have stopped"));
  Run(100);
  EXPECT_THAT(Printed(), ::testing::MatchesRegex("strike red ball 1.4 10; rest nil nil 0.0 7[0-2]"));
  EXPECT_EQ(Apply(strike + "[0, 0, 0] } } }"), "");
  Run(5);
  EXPECT_EQ(Printed(), "strike red ball 0.0 140; rest nil nil 0.0 141");
}

TEST_F(Bindings, RestFollowsTheRemovalOfTheLastMovingBall) {
  Load(
      "function on_event(e) print(e.type, e.tick) if e.particle then carom.apply{remove = {ids = "
      "{e.particle}}} end end");
  Run(60);
  EXPECT_EQ(Printed(), "impact 29; rest 30");
}

TEST_F(Bindings, OnActRefusesWithAReasonAndMayOnlyRead) {
  const std::string send = "act { seat: 'red' intent { message: ";
  Load(R"(function on_act(seat, intent)
    if intent.message == 'no' then return seat .. ' said no' end
    if intent.message == 'count' then state.count = 1 end
  end
  function on_event(e) print(e.type, e.text) end)",
       kCourse);
  EXPECT_EQ(Apply(send + "'no' } }"), "commands[0].act.intent: red said no");
  EXPECT_EQ(Apply(send + "'yes' } }"), "");
  Run(20);
  EXPECT_EQ(Printed(), "message yes");
  EXPECT_THAT(Apply(send + "'count' } }"), HasSubstr("on_act changed `state`"));
  EXPECT_TRUE(simulation->is_script_behind());
}

TEST_F(Bindings, OnActGetsTheWholeIntentAsItWillBeDone) {
  Load("function on_act(_, intent) print(intent) return false end", R"(
    colliders { name: 'bat' box {} position: [0, 7, 0] }
    colliders { name: 'flap' box {} position: [0, 20, 0] hinge { axis: [0, 0, 1] inertia: 1 motor { max_force: 1 } } }
    particles {}
    seats { name: 'a' colliders { name: 'bat' max_speed: 1 } colliders { name: 'flap' max_angular_speed: 2 }
            spawns { particle { position: [3, 0, 0] group: 'shot' } } strikes { max_impulse: 2 }
            places { region { max: [1, 1, 1] } } steers { max_force: 4 } })");
  for (const auto& [intent, seen] : {
           std::pair{"move {}", "{move = {collider = bat, position = {0.0, 7.0, 0.0}, seconds = 0.0}}"},
           {"drive { collider: 'flap' speed: 9 }", "{drive = {collider = flap, speed = 2.0}}"},
           {"spawn {}", "{spawn = {group = shot, position = {3.0, 0.0, 0.0}, velocity = {0.0, 0.0, 0.0}}}"},
           {"place { particle: 1 position: [9, 0, 0] }",
            "{place = {particle = 1, position = {1.0, 0.0, 0.0}}}"},
           {"strike { particle: 1 impulse: [9, 0, 0] }",
            "{strike = {impulse = {2.0, 0.0, 0.0}, offset = {0.0, 0.0, 0.0}, particle = 1}}"},
           {"steer {}", "{steer = {force = {0.0, 0.0, 0.0}, group = default, torque = {0.0, 0.0, 0.0}}}"},
       }) {
    EXPECT_EQ(Apply(std::string("act { seat: 'a' intent { ") + intent + " } }"), "");
    EXPECT_EQ(Printed(), seen);
  }
}

TEST_F(Bindings, TextThatIsOnlyShownIsCutToFit) {
  EXPECT_EQ(
      Start(
          "local text = 'a' .. ('é'):rep(300) carom.apply{set_display = {status = text:sub(1, 4) .. '\\n', "
          "card = {rows = {{cells = {text}}}}}} carom.apply{change_seat = {status = text, stand_in = text}} "
          "carom.apply{set_metadata = {entries = {key = text}}} carom.apply{end_round = {winner = text}}",
          kCourse),
      "");
  const Round& round = simulation->catalog().round;
  EXPECT_THAT(round.display->all.status(), StartsWith("aé"));
  EXPECT_EQ(round.display->seats[0].status().size(), kMaxLineBytes - 1);
  EXPECT_EQ(round.winner.size(), kMaxNameBytes - 1);
}

TEST_F(Bindings, ACommandAboutWhatHasGoneDoesNothing) {
  Load(R"(
    function on_start() carom.after(0, 'a') carom.after(0, 'b') carom.after(0.1, 'ball') end
    function on_timer(name)
      carom.apply{remove = {ids = {1, 1}}}
      carom.apply{remove = {ids = {}}}
      carom.apply{impulse = {id = 1, impulse = {1, 0, 0}}}
      carom.apply{end_round = {winner = name}}
      if name == 'ball' then return end
      carom.apply{drive_collider = {collider = {name = 'cup'}}}
      carom.apply{remove_collider = {name = 'cup'}}
    end)",
       kCourse);
  Run(10);
  EXPECT_EQ(Failure(), "");
  EXPECT_EQ(simulation->catalog().round.winner, "a");
  EXPECT_EQ(simulation->catalog().colliders.size(), 3);
  EXPECT_FALSE(simulation->world().Find(physics::ParticleId{1}));
  EXPECT_THAT(Apply("remove { ids: 1 }"), HasSubstr("there is no particle 1"));
}

TEST_F(Bindings, TakesAMeshInRows) {
  EXPECT_EQ(Start("carom.apply{add_collider = {mesh = {vertices = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, "
                  "triangles = {{0, 1, 2}}}}}"),
            "");
  EXPECT_EQ(simulation->catalog().colliders.size(), 2);
}

TEST_F(Bindings, HearsOfPlayersAtOnceAndKeepsThemThroughAReset) {
  Load(
      "function on_start() print('start', carom.seats()[1].player) end function on_event(e) print(e.type, "
      "e.seat, e.member.name) end",
      kCourse);
  for (const char* players :
       {"players { seat: 'red' name: 'Ada' id: 1 }", "players { seat: 'red' name: 'Ada' id: 1 away: true }",
        "players { seat: 'red' name: 'Ada' id: 1 }", "players { seat: 'red' name: 'Bo' id: 2 }"})
    EXPECT_EQ(Apply(std::string("set_players { ") + players + " }"), "");
  Apply("reset {}");
  EXPECT_EQ(
      Printed(),
      "start nil; joined red Ada; dropped red Ada; returned red Ada; left red Ada; joined red Bo; start Bo");
}

TEST_F(Bindings, ATimerWithACommandAppliesItOnTimeThroughASnapshotUnlessItIsCancelled) {
  Load(R"(function on_start()
            carom.after(0.1, 'push', {impulse = {id = 1, impulse = {0, 3, 0}}})
            carom.after(0.1, 'never', {impulse = {id = 1, impulse = {0, 0, 3}}})
            carom.cancel('never')
            carom.after(0.2, 'typo', {drive_collider = {collider = {name = 'rom'}}})
          end)");
  Run(5);
  Restore(Save());
  EXPECT_EQ(simulation->world().StateOf(0).velocity, Vec3(2, 0, 0));
  Run(1);
  EXPECT_EQ(simulation->world().StateOf(0).velocity, Vec3(2, 3, 0));
  Run(6);
  EXPECT_THAT(Failure(),
              testing::AllOf(testing::HasSubstr("line 5"), testing::HasSubstr("no collider named")));
  EXPECT_THAT(Start("carom.after(1, 'x', {reset = {}})"), testing::HasSubstr("a timer can hold only"));
  EXPECT_THAT(Start("carom.after(1, 'x', {impulse = {impulse = {1, 2}}})"), testing::HasSubstr("impulse"));
}

TEST_F(Bindings, ChangesTheCourseAndTheCamera) {
  Load(R"(
    function on_start() carom.apply{remove_collider = {name = 'ramp'}} carom.after(0, '') end
    function on_timer()
      carom.apply{add_collider = carom.scene_collider('ramp')}
      carom.apply{set_display = {status = 'Hole 2', camera = {position = {1, 2, 3}}, card = {rows = {{cells = {'Ada', 3}}}}}}
      carom.apply{change_seat = {seat = 'blue', rights = {strike = true}, status = 'Your turn', camera = {follow = 'ball'}}}
    end)",
       kCourse);
  EXPECT_EQ(simulation->catalog().colliders.size(), 3);
  std::ignore = simulation->Setting();
  Run(1);
  for (int restored = 0; restored < 2; ++restored, Restore(Save())) {
    const auto setting = Parse<v1::Setting>(*simulation->Setting());
    EXPECT_EQ(setting.colliders(3).collider().mesh().smooth(), 20);
    EXPECT_EQ(setting.colliders(3).collider().color(), "#102030");
    EXPECT_EQ(setting.camera().position(2), 3);
    EXPECT_EQ(setting.seats(1).camera().follow(), "ball");
    const auto standing = Parse<v1::Standing>(*simulation->Standing());
    EXPECT_EQ(standing.status(), "Hole 2");
    EXPECT_EQ(standing.card().rows(0).cells(1), "3");
    EXPECT_EQ(standing.seats(1).status(), "Your turn");
    EXPECT_TRUE(standing.seats(1).rights().strike());
  }
}

TEST_F(Bindings, WorksBesideTheRulesAndStartsAgainWithTheRound) {
  Load(
      "function on_start() print('start', state.seen) end function on_event(e) state.seen = true "
      "print(e.type, carom.counter('n')) end",
      std::string(kRoom) + R"(counters { name: 'n' } rules { when { event: IMPACT } add { counter: 'n' } }
                               rules { when { counter: 'n' reaches: 1 } end_round { restart_after: 0.1 } })");
  Run(40);
  EXPECT_EQ(Printed(), "start nil; impact 1; round_ended 1; start nil");
}

TEST_F(Bindings, AFailedRunLeavesNoTraceAndItsSuccessorGetsItsEvents) {
  Load(
      "function on_start() state.hits = 0 end\nfunction on_event(e)\nstate.hits = 100 carom.apply{spawn = "
      "{}}\nreturn e.x.y end");
  Run(29);
  EXPECT_EQ(Failure(), "line 4: attempt to index a nil value (field 'x')");
  EXPECT_EQ(simulation->world().particle_count(), 1);
  Restore(Save());

  EXPECT_EQ(Replace("\nend"), "commands[0].set_script: line 2: <eof> expected near 'end'");
  EXPECT_EQ(
      Replace("function on_start() print('anew') end function on_event(e) print(e.tick, state.hits) end"),
      "");
  Run(1);
  EXPECT_EQ(Failure(), "");
  EXPECT_EQ(Printed(), "29 0");
  Restore(Save());
  Apply("reset {}");
  EXPECT_EQ(Printed(), "anew");
}

TEST_F(Bindings, TooManyEventsFailItUnlessItAsksForFewer) {
  const std::string storm =
      "colliders { box {} hollow: true } particles { velocity: [1e6, 0, 0] count: 3 group: 'fast' } "
      "pairs { groups: ['fast', 'fast'] response: PASS } pairs { groups: ['slow', 'fast'] } ";
  Load("function on_event() end", storm);
  Run(1);
  EXPECT_THAT(Failure(), HasSubstr("the limit is 10000"));
  Load("function on_event() end", storm + "script { groups: 'slow' }");
  Run(1);
  EXPECT_EQ(Failure(), "");
}

TEST_F(Bindings, ACopyFromAnyTickGoesOnBitForBit) {
  Load(R"(
    function on_start() state.bag = {a = 1, b = 2, [3] = 3} carom.after(0.1, 'feed') end
    function on_event(e) state.bag[e.particle or e.type] = e.time ^ 1.5 end
    function on_timer(name)
      for key, value in pairs(state.bag) do
        state.bag[key] = nil
        carom.apply{set_force = {group = 'ball', force = {math.sin(value), math.random(), 0}, torque = {0, 0, value}}}
      end
      carom.apply{spawn = {position = {0, 0.5, 0}, radius = 0.01, velocity = {math.random(9), 1, math.random()}}}
      carom.after(0.1, name)
    end)");
  const std::string start = Save();
  Run(120);
  const std::string end = Save();
  EXPECT_EQ(simulation->world().particle_count(), 21);
  Restore(start);
  for (int tick = 0; tick < 120; ++tick) {
    Run(1);
    Restore(Save());
  }
  EXPECT_TRUE(Save() == end);
}

}  // namespace
}  // namespace carom
